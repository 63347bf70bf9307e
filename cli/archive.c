#include <inttypes.h>
#include <signal.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/notice.h"
#include "cli/progress.h"
#include "report/export/bundle.h"

#define SETTINGS struct bundle_options

static void settings_destroy(struct bundle_options *settings)
{
	strings_destroy(&settings->replay.inputs);
}

OPTION_HANDLER(add_operand)
{
	vec_push(&settings->replay.inputs, xstrdup(value));
	return NULL;
}

static const struct option options[] = {
	{'o', "output", "FILE", "where to write, or - for stdout (default: FILE.tar.zst)",
	 TEXT(output)},
	{0, "symfs", "DIR", "look for binaries under this root", TEXT(replay.symbols.symfs)},
	{0, "kallsyms", "FILE", "the recorded kernel's symbol table",
	 TEXT(replay.symbols.kallsyms)},
	{'k', "vmlinux", "FILE", "the recorded kernel's image", TEXT(replay.symbols.vmlinux)},
	/* perf's way to ask for the recording too. */
	{'a', "all", NULL, NULL, IGNORED},
	{},
};

static struct sift_error *check_input(const char *input, const char *output)
{
	struct stat from, to;
	const bool exists = stat(input, &from) == 0;

	if (equal(input, "-") || (exists && !S_ISREG(from.st_mode) && !S_ISDIR(from.st_mode)))
		return error_usage("an archive is made of a file. Save the stream first, with "
				   "'perfsift convert -o FILE'");
	if (exists && stat(output, &to) == 0 && from.st_dev == to.st_dev &&
	    from.st_ino == to.st_ino)
		return error_usage(
			"the archive would replace the recording. Choose another with -o");
	return NULL;
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct bundle_options settings = {
		.replay = {.max_stack = MAX_STACK_FRAMES, .no_inlines = true}};
	scoped(workshop) struct workshop workshop = {};
	string_vec *inputs = &settings.replay.inputs;
	struct bundle_outcome outcome;
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	if (!inputs->count)
		vec_push(inputs, xstrdup("perf.data"));
	TRY(settle_inputs(&settings.replay, false, &workshop));

	scoped(memory) char *beside = xformat("%s.tar.zst", *inputs->items);

	settings.output = settings.output ?: beside;
	TRY(check_input(*inputs->items, settings.output));
	progress_line_attach(&progress, &settings.replay, false);
	signal(SIGXFSZ, SIG_IGN);
	TRY(bundle_run(&settings, &workshop, &outcome));
	if (!settings.replay.quiet && !equal(settings.output, "-"))
		notice("wrote %s (%.1f MiB): the recording and %" PRIu64
		       " files. Read it anywhere with 'perfsift report -i %s'",
		       settings.output, (double)outcome.written_bytes / MIB, outcome.files,
		       settings.output);
	return NULL;
}

const struct command archive_command = {
	.name = "archive",
	.summary = "pack a recording with its binaries, to be read on another machine",
	.operands = "[FILE]",
	.description =
		"Makes one file of a recording and of all that its samples and stacks touch: "
		"binaries, debug files, the vDSO, JIT maps and the kernel's symbols. Every "
		"command that reads a recording reads that file as it is, and tar unpacks it.",
	.groups = {{options, 0}, {input_option_table, offsetof(struct bundle_options, replay)}},
	.examples = {{"Pack perf.data, and read the result",
		      "perfsift archive && perfsift report -i perf.data.tar.zst"}},
	.lacks = {{" --unpack ", "every command reads an archive as it is, and tar unpacks it"},
		  {" --exclude-buildids ", "an archive is whole, so that it can be read anywhere"}},
	.run = run,
	.take_operand = add_operand,
};
