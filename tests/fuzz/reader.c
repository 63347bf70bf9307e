/* A recording, through the commands that read one. Its size picks the command. */
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "tests/fuzz/targets.h"

#define NO_BINARIES " --symfs /nonexistent --kallsyms /proc/version"

static const struct {
	const struct command *command;
	const char *options, *verb;
} runs[] = {
	{&script_command,
	 "--header --show-task-events --show-mmap-events --show-lost-events "
	 "--show-filtered-events --show-switch-events --show-namespace-events "
	 "--show-cgroup-events --show-bpf-events --show-text-poke-events" NO_BINARIES},
	{&script_command, "--json --filter period>1,comm!=sh" NO_BINARIES},
	{&script_command, "-D" NO_BINARIES},
	{&script_command, "-F +misc,+flags,+brstack,+brstacksym" NO_BINARIES},
	{&report_command, "--header" NO_BINARIES},
	{&report_command, "--group --json --sort pid,cpu,time,cgroup,sym" NO_BINARIES},
	{&report_command, "--summary --interval 100"},
	{&report_command, "--stats --json"},
	{&report_command, "--flamegraph /dev/null" NO_BINARIES},
	{&report_command, "--pprof /dev/null" NO_BINARIES},
	{&convert_command, "--filter ip&8 -o /dev/null"},
	{&report_command, "-I --mmaps"},
	{&report_command, "-I -T -H --sort socket,{trace,parent},sym" NO_BINARIES},
	{&report_command, "--raw-trace -F trace_fields,sample" NO_BINARIES},
	{&report_command, "-b -U" NO_BINARIES},
	{&report_command, "--mem-mode" NO_BINARIES},
	{&script_command, "--deltatime --show-task-events" NO_BINARIES},
	{&evlist_command, "-v --trace-fields"},
	{&evlist_command, "-g"},
	{&inject_command, "-B -o /dev/null --symfs /nonexistent"},
	{&stat_command, "", "report"},
	{&stat_command, "--per-cache --metric-only -j", "report"},
};

void fuzz_reader(const uint8_t *data, size_t size)
{
	scoped(fd) int fd = memfd_create("recording", 0);
	scoped(memory) char *line = xformat("perfsift %s -i /proc/self/fd/%d %s",
					    runs[size % ARRAY_SIZE(runs)].verb ?: "", fd,
					    runs[size % ARRAY_SIZE(runs)].options);
	scoped(strings) string_vec words = {};

	if (write_all(fd, data, size))
		abort();
	split(line, " ", &words);
	vec_push(&words, NULL);

	struct invocation invocation = {runs[size % ARRAY_SIZE(runs)].command, words.items,
					words.items + 1, .config.is_read = true};

	sift_error_free(invocation.command->run(&invocation));
}
