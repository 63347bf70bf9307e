#include "report/export/convert.h"

#include <signal.h>

#include "base/cleanup.h"
#include "cli/commands.h"
#include "cli/progress.h"

#define SETTINGS struct convert_options

static void settings_destroy(struct convert_options *settings)
{
	strings_destroy(&settings->replay.inputs);
}

OPTION_HANDLER(set_compression)
{
	return parse_zstd_level(value, &settings->zstd_level);
}

static const struct option options[] = {
	{'o', "output", "FILE", "where to write, or - for stdout; it may be the input",
	 TEXT(output)},
	{'z', "compression-level", "[LEVEL]",
	 "compress with zstd; without this, the output is not compressed", CALLS(set_compression)},
	{0, "pipe", NULL, "write a file in the format of a pipe", SETS(pipe_mode)},
	{0, "filtered-record", "wrapped|bare|misc-flag",
	 "how filtered samples are stored (default: wrapped)", CHOICE(encoding, encoding_names)},
	{0, "attr-size", "BYTES",
	 "the size of an event's attribute (default: the smallest that holds it)",
	 NUMBER(attr_size, ATTR_KEPT_BYTES)},
	{0, "filter", "EXPR", "drop the samples that fail this filter, and record them as filtered",
	 TEXT(replay.filter)},
	{0, "unwind", NULL, "turn stack dumps into call chains, and leave out the registers",
	 SETS(unwinds)},
	{0, "symfs", "DIR", "look for binaries under this root", TEXT(replay.symbols.symfs)},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct convert_options settings = {};
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	if (!settings.output)
		return error_usage("say where to write, with -o FILE or -o-");
	if (settings.attr_size % 8)
		return error_usage("--attr-size must be a multiple of 8, such as 128");
	TRY(settle_inputs(&settings.replay, false, &workshop));
	progress_line_attach(&progress, &settings.replay, false);
	signal(SIGXFSZ, SIG_IGN);
	return convert_run(&settings, &workshop);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "rewrite a recording: compress, filter, unwind, repair, or make it fit an older "
		   "perf",
	.description =
		"Reads any recording and writes it anew. The output takes its name only when it is "
		"whole. "
		"Of a damaged recording, what can be read is written, and the exit status is 3. "
		"With --unwind, a recording of --call-graph dwarf becomes much smaller, and has no "
		"stack memory left in it. That takes the recorded binaries: if frames would be "
		"lost "
		"for want of one, it is refused, unless -f is given.",
	.groups = {{options, 0}, {input_option_table, offsetof(struct convert_options, replay)}},
	.examples = {{"Compress", "perfsift convert -z -o small.data"},
		     {"Keep only the samples in user space",
		      "perfsift convert --filter 'ip < 0xffff000000000000' -o user.data"},
		     {"Make a recording with stack dumps fit to be shared",
		      "perfsift convert --unwind -z -o shared.data"}},
	.run = run,
};
