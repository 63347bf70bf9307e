#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "report/views/build_ids.h"

#define SETTINGS struct build_ids_options

static void settings_destroy(struct build_ids_options *settings)
{
	strings_destroy(&settings->replay.inputs);
}

static const struct option options[] = {
	{'H', "with-hits", NULL, "only the binaries that have samples", SETS(with_hits)},
	{'k', "kernel", NULL, "only the id of the recorded kernel", SETS(kernel_only)},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct build_ids_options settings = {};
	scoped(terminal) struct terminal terminal = {};
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	TRY(settle_inputs(&settings.replay, true, &workshop));
	progress_line_attach(&progress, &settings.replay, false);
	terminal_open(&terminal, COLOUR_WHEN_NEVER, false);
	return terminal_finish(&terminal, build_ids_run(&settings, &workshop, &terminal.out));
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "list the build ids in a recording",
	.description =
		"Prints the build id and the path of each binary that the recording has an id for.",
	.groups = {{options, 0}, {input_option_table, offsetof(struct build_ids_options, replay)}},
	.examples = {{"The binaries that a report needs", "perfsift buildid-list --with-hits"}},
	.lacks = {{" -m --kernel-maps ",
		   "it lists what a recording has. Record with -a for the kernel and its modules"}},
	.run = run,
};
