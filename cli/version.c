#include "base/version.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"

/* The release of perf whose flags and output we follow. */
#define PERF_VERSION "6.12"

struct settings {
	bool build_options;
};

#define SETTINGS struct settings

static const struct option options[] = {
	{0, "build-options", NULL, "list what this build can do", SETS(build_options)},
	{},
};

/* By perf's names where it has one, as programs look for those. configure sets the macros. */
static const struct {
	const char *name;
	bool is_on;
	const char *use;
} features[] = {
	{"bpf", WITH_BPF, "filters in the kernel"},
	{"bpf_skeletons", WITH_BPF, "trace, shared counters, waits and whole stacks"},
	{"debuginfod", true, "where libdebuginfod is installed"},
	{"dwarf", true, "lines and inlined functions"},
	{"dwarf-unwind", true, "--call-graph dwarf and full"},
	{"auxtrace", false, "hardware traces"},
	{"libdw-dwarf-unwind", true, "the same unwinder"},
	{"libelf", true, "symbols"},
	{"libperl", false, "scripts in Perl"},
	{"libpfm4", WITH_PFM, "vendors' event names, where libpfm4 is installed"},
	{"libpython", false, "scripts in Python"},
	{"libtraceevent", true, "the fields of tracepoints"},
	{"lzma", true, "compressed symbols"},
	{"ncursesw", WITH_CURSES, "the browser of report and top"},
	{"zlib", true, "gzip, and compressed debug info"},
	{"zstd", true, "-z"},
	{"zydis", WITH_ZYDIS, "annotate on x86, where Zydis is installed"},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(terminal) struct terminal terminal = {};
	struct settings settings = {};

	TRY(options_parse(invocation, &settings));
	terminal_open(&terminal, COLOUR_WHEN_NEVER, false);
	/* A program that runs perf by name reads the number to know which flags there are. */
	out_str(&terminal.out, equal(base_name(*invocation->command_line), "perf")
				       ? "perf version " PERF_VERSION
					 ".0-compatible (perfsift " PERFSIFT_VERSION ")\n"
				       : "perfsift " PERFSIFT_VERSION "\n");
	array_each(feature, features)
		if (settings.build_options)
			out_printf(&terminal.out, "%22s: [ %-3s ]  # %s\n", feature->name,
				   feature->is_on ? "on" : "OFF", feature->use);
	return terminal_finish(&terminal, NULL);
}

const struct command version_command = {
	.name = "version",
	.summary = "print the version, and what this build can do",
	.operands = "",
	.description = "Prints the version. Run under the name perf, it first names the release of "
		       "perf that it stands in for.",
	.groups = {{options, 0}},
	.examples = {{"Is there BPF in this build?", "perfsift version --build-options"}},
	.run = run,
};
