#include "record/events/list.h"

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/terminal.h"

#define SETTINGS struct list_options

static const struct option options[] = {
	{0, "raw-dump", NULL, "print only the names", SETS(names_only)},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(terminal) struct terminal terminal = {};
	struct list_options settings = {.remarks = remarks_on_stderr};

	TRY(options_parse(invocation, &settings));
	settings.wanted = (const char *const *)invocation->words;
	terminal_open(&terminal, COLOUR_WHEN_NEVER, true);
	return terminal_finish(&terminal, list_events(&settings, &terminal.out));
}

const struct command list_command = {
	.name = "list",
	.summary = "list the events of this machine, and the filter terms",
	.operands = "[hw|sw|cache|pmu|tracepoint|filter|GLOB...]",
	.description = "Lists what -e can name here. 'filter' lists the terms of the filter "
		       "language instead.",
	.groups = {{options, 0}},
	.examples = {{"The software events", "perfsift list sw"},
		     {"The filter terms and their constants", "perfsift list filter"}},
	.lacking = " -d --desc --no-desc -v --long-desc --details --deprecated --unit -j --json -o "
		   "--output ",
	.run = run,
};
