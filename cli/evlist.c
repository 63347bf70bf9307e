#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/views/event_list.h"

#define SETTINGS struct event_list_options

static void settings_destroy(struct event_list_options *settings)
{
	strings_destroy(&settings->replay.inputs);
}

OPTION_HANDLER(add_input)
{
	vec_push(&settings->replay.inputs, xstrdup(value));
	return NULL;
}

static const struct option options[] = {
	{'i', "input", "FILE", "the recording, or - for stdin (default: perf.data)",
	 CALLS(add_input)},
	{'v', "verbose", NULL, "show all of each event's attribute", SETS(shows_attributes)},
	{'F', "freq", NULL, "show how often each was sampled", SETS(shows_rates)},
	{'g', "group", NULL, "show the groups", SETS(shows_groups)},
	{0, "trace-fields", NULL, "show the fields of tracepoints", SETS(shows_fields)},
	{'f', "force", NULL, NULL, IGNORED},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct event_list_options settings = {.replay.jobs = 1};
	scoped(terminal) struct terminal terminal = {};
	scoped(workshop) struct workshop workshop = {};

	TRY(options_parse(invocation, &settings));
	if (settings.shows_groups &&
	    (settings.shows_attributes || settings.shows_rates || settings.shows_fields))
		return error_usage("-g has a line for each group, and the others one for each "
				   "event. Give one kind");
	TRY(settle_inputs(&settings.replay, false, &workshop));
	terminal_open(&terminal, COLOUR_WHEN_NEVER, false);
	return terminal_finish(&terminal, event_list_run(&settings, &workshop, &terminal.out));
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "list the events in a recording",
	.description = "Prints the name of each event that was recorded, and on request how it was "
		       "set up.",
	.groups = {{options, 0}},
	.examples = {{"How was this recorded?", "perfsift evlist -v"}},
	.run = run,
};
