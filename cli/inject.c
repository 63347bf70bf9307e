#include <signal.h>

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/progress.h"
#include "report/export/convert.h"

struct settings {
	struct convert_options convert;
	bool jit;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	strings_destroy(&settings->convert.replay.inputs);
	known_ids_destroy(&settings->convert.known_ids);
}

OPTION_HANDLER(add_known_ids)
{
	return known_ids_parse(&settings->convert.known_ids, value);
}

static const struct option options[] = {
	{'o', "output", "FILE", "where to write (default: stdout)", TEXT(convert.output)},
	{'j', "jit", NULL, "accepted, as jitdump files are read where they are", SETS(jit)},
	{'b', "build-ids", NULL, "list the build ids of the binaries that have samples",
	 BECOMES(convert.stamping, STAMP_HIT)},
	{0, "buildid-all", NULL, "and of all the others", BECOMES(convert.stamping, STAMP_ALL)},
	{'B', "mmap2-buildids", NULL, "also put each into the records of its maps",
	 BECOMES(convert.stamping, STAMP_MAPS)},
	{0, "mmap2-buildid-all", NULL, "the same", BECOMES(convert.stamping, STAMP_MAPS)},
	{0, "known-build-ids", "'ID PATH,...'", "take these on trust", CALLS(add_known_ids)},
	{0, "symfs", "DIR", "look for binaries under this root",
	 TEXT(convert.replay.symbols.symfs)},
	/* Nothing here needs the kernel's symbols. */
	{'k', "vmlinux", "FILE", NULL, IGNORED},
	{0, "kallsyms", "FILE", NULL, IGNORED},
	{0, "ignore-vmlinux", NULL, NULL, IGNORED},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {.convert.output = "-"};
	struct convert_options *convert = &settings.convert;
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	if (convert->known_ids.count && !convert->stamping)
		return error_usage(
			"--known-build-ids is for -b, -B and --buildid-all. Give one of them too");
	TRY(settle_inputs(&convert->replay, false, &workshop));
	progress_line_attach(&progress, &convert->replay, false);
	signal(SIGXFSZ, SIG_IGN);
	TRY(convert_run(convert, &workshop));
	if (settings.jit && !convert->replay.quiet)
		notice("the output is a copy, as perfsift names JIT code from the jitdump files "
		       "themselves. Keep those. perf's own report needs perf's own inject");
	return NULL;
}

const struct command inject_command = {
	.name = "inject",
	.summary = "add build ids to a recording, or decompress it, as perf's guides do",
	.description = "Copies a recording, from a file or a pipe to a file or a pipe, and "
		       "decompresses it. It is convert, with perf's flags. perfsift's own "
		       "recordings have their build ids already.",
	.groups = {{options, 0}, {input_option_table, offsetof(struct settings, convert.replay)}},
	.examples =
		{{"Add the build ids, through a pipe",
		  "perfsift record -o- true | perfsift inject -b | perfsift report --stdio -i-"},
		 {"As in the guides of Python and Java",
		  "perfsift inject -i perf.data --jit -o perf.jit.data"}},
	.lacks = {{" --itrace --strip --vm-time-correlation ", NO_HARDWARE_TRACES},
		  {" --guest-data --guestmount ", NO_GUESTS},
		  {" -s --sched-stat ", "'report --wall' weighs the samples of sched:sched_switch "
					"by how long each wait took"}},
	.run = run,
};
