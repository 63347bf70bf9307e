#include "record/trace/trace.h"

#include "base/cleanup.h"
#include "cli/closing_lines.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/terminal.h"

struct settings {
	struct trace_options trace;
	const char *output;
	bool summary_only, with_summary;
};

#define SETTINGS struct settings
#define DEFAULT_RING_BYTES (32 * MIB)
#define MAX_RING_BYTES (1024 * MIB)
#define DEFAULT_MAP_ENTRIES 65536

static void settings_destroy(struct settings *settings)
{
	strings_destroy(&settings->trace.selections);
}

OPTION_HANDLER(add_selection)
{
	vec_push(&settings->trace.selections, xstrdup(value));
	return NULL;
}

OPTION_HANDLER(set_duration)
{
	char *end;
	double ms = strtod(value, &end);

	if (end == value || *end || !(ms >= 0 && ms <= (double)MAX_MS))
		return error_usage("--duration takes milliseconds, such as 0.5, not '%s'", value);
	settings->trace.min_duration_ns = (uint64_t)(ms * NS_PER_MS);
	return NULL;
}

OPTION_HANDLER(set_ring_size)
{
	return parse_pages(value, MAX_RING_BYTES, &settings->trace.ring_pages);
}

static const char *const groupings[] = {"thread", "total", "cgroup", NULL};

static const struct option options[] = {
	{'e', "event", "LIST", "only these calls, by name or glob; after a !, all but these",
	 CALLS(add_selection)},
	{0, "expr", "LIST", NULL, CALLS(add_selection)},
	{0, "duration", "MS", "only calls that take at least this long", CALLS(set_duration)},
	{0, "failure", NULL, "only calls that fail", SETS(trace.failures_only)},
	{0, "max-events", "N", "stop after N calls", NUMBER(trace.max_calls, UINT64_MAX)},
	{'T', "time", NULL, "show the monotonic clock, not the time since the start",
	 SETS(trace.absolute_time)},
	{'s', "summary", NULL, "show only the summary", SETS(summary_only)},
	{'S', "with-summary", NULL, "show the calls, and then the summary", SETS(with_summary)},
	{0, "summary-mode", "thread|total|cgroup", "what to sum up by (default: thread)",
	 CHOICE(trace.grouping, groupings)},
	{0, "bpf-summary", NULL, "accepted: the summary is always made in BPF", IGNORED},
	{0, "errno-summary", NULL, "count each errno in the summary", SETS(trace.errno_summary)},
	{0, "percentiles", NULL, "add p50 and p99 to the summary", SETS(trace.percentiles)},
	{'I', "interval", "MS", "print a summary of each interval",
	 NUMBER(trace.interval_ms, MAX_MS)},
	{0, "json", NULL, "print JSON, one object a line", SETS(trace.json)},
	{'o', "output", "FILE", "print to this file (default: stderr)", TEXT(output)},
	{'m', "mmap-pages", "PAGES", "the size of the buffer (default: 32M)", CALLS(set_ring_size)},
	{0, "map-entries", "N", "room in the kernel for the summary (default: 65536)",
	 NUMBER(trace.map_entries, 1 << 24)},
	{0, "sort-events", NULL, NULL, IGNORED},
	{0, "syscalls", NULL, NULL, IGNORED},
	{'f', "force", NULL, NULL, IGNORED},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.trace = {.ring_pages = DEFAULT_RING_BYTES / (size_t)getpagesize(),
			  .map_entries = DEFAULT_MAP_ENTRIES}};
	struct trace_options *trace = &settings.trace;
	scoped(fd) int file = -1;
	scoped(signals) struct control signals = {};

	TRY(options_parse(invocation, &settings));
	trace->target.command = invocation->words;
	trace->summary = settings.summary_only || settings.with_summary || trace->errno_summary ||
			 trace->percentiles || trace->interval_ms ||
			 trace->grouping != GROUP_BY_THREAD;
	trace->lines = !trace->summary || (settings.with_summary && !settings.summary_only);
	if (trace->max_calls && !trace->lines)
		return error_usage("--max-events counts the calls that are shown, and -s shows "
				   "none. Try --timeout");
	if (!trace->map_entries)
		return error_usage("--map-entries takes 1 or more");
	TRY(open_output(settings.output, false, &file));
	trace->output_fd = file >= 0 ? file : settings.output ? STDOUT_FILENO : STDERR_FILENO;
	trace->marks_loss = trace->output_fd != STDERR_FILENO;
	/* Nothing is to be mixed into JSON. */
	if (!trace->json || trace->output_fd != STDERR_FILENO) {
		trace->target.remarks = remarks_on_stderr;
		trace->listener = trace_closing_line;
	}
	trace->target.control = &signals;
	TRY(signals_open(&signals));
	return trace_run(trace, &invocation->exit_status);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "show system calls with their arguments, or sum them up",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.description = "Shows the system calls of a command with all its threads and children, of "
		       "running tasks, or of the "
		       "whole machine. A line is printed, and timed, when its call returns. The "
		       "closing line says how many "
		       "calls were shown, filtered by the options, and lost.",
	.groups = {{options, 0},
		   {target_option_table, offsetof(struct settings, trace.target)},
		   {start_option_table, offsetof(struct settings, trace.target)}},
	.examples = {{"Find the files that a command fails to open",
		      "perfsift trace --failure -e 'open*' -- perfsift test -w syscalls 10"},
		     {"Sum up a command's calls",
		      "perfsift trace -s --errno-summary -- perfsift test -w syscalls"},
		     {"Sum up the whole machine by cgroup",
		      "perfsift trace -as --summary-mode=cgroup -- sleep 1"}},
	.lacking = " -F --pf -v --verbose --call-graph --comm --filter --filter-pids --force-btf "
		   "--input --kernel-syscall-graph "
		   "--libtraceevent_print --map-dump --max-stack --min-stack --no-syscalls "
		   "--print-sample --proc-map-timeout --sched "
		   "--show-on-off-events --switch-off --switch-on --tool_stats ",
	.run = run,
};
