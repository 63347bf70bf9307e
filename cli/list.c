#include "record/events/list.h"

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/terminal.h"

struct settings {
	struct list_options list;
	const char *output;
	VEC(const char *) wanted;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	vec_free(&settings->wanted);
}

OPTION_HANDLER(add_operand)
{
	vec_push(&settings->wanted, value);
	return NULL;
}

static const struct option options[] = {
	{0, "raw-dump", NULL, "print only the names", SETS(list.names_only)},
	{'j', "json", NULL, "print JSON", SETS(list.json), .age = WITH_THE_ALIAS},
	{'o', "output", "FILE", "print to this file", TEXT(output), .age = WITH_THE_ALIAS},
	{0, "details", NULL, "add how each event is encoded", SETS(list.shows_encodings),
	 .age = WITH_THE_ALIAS},
	{0, "no-desc", NULL, "leave out the descriptions of vendors' events",
	 SETS(list.no_descriptions), .age = WITH_THE_ALIAS},
	{'d', "desc", NULL, NULL, CLEARS(list.no_descriptions), .age = WITH_THE_ALIAS},
	{'v', "long-desc", NULL, NULL, CLEARS(list.no_descriptions), .age = WITH_THE_ALIAS},
	{0, "unit", "PMU", "only the events of this PMU", TEXT(list.pmu), .age = WITH_THE_ALIAS},
	{0, "deprecated", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "debug", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {.list.remarks = remarks_on_stderr};
	scoped(fd) int file = -1;
	scoped(terminal) struct terminal terminal = {};

	TRY(options_parse(invocation, &settings));
	vec_push(&settings.wanted, NULL);
	settings.list.wanted = settings.wanted.items;
	TRY(open_output(settings.output, false, &file));
	terminal_open(&terminal, COLOUR_WHEN_NEVER, file < 0);
	terminal.out.fd = file < 0 ? terminal.out.fd : file;
	return terminal_finish(&terminal, list_events(&settings.list, &terminal.out));
}

const struct command list_command = {
	.name = "list",
	.summary = "list the events of this machine, and the filter terms",
	.operands = "[hw|sw|cache|pmu|tool|vendor|tracepoint|probes|filter|GLOB...]",
	.description = "Lists what -e can name here. 'filter' lists the terms of the filter "
		       "language instead.",
	.groups = {{options, 0}},
	.examples = {{"The software events", "perfsift list sw"},
		     {"The filter terms and their constants", "perfsift list filter"}},
	.run = run,
	.take_operand = add_operand,
};
