#include "record/trace/trace.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/closing_lines.h"
#include "cli/commands.h"
#include "cli/folders.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "cli/trace_sampler.h"

struct settings {
	struct trace_options trace;
	struct sampler sampler;
	size_t last_events; /* where the sampled ones of the last -e start */
	const char *output, *input, *faults;
	bool summary_only, with_summary, names_events;
};

#define SETTINGS struct settings
#define DEFAULT_RING_BYTES (32 * MIB)
#define MAX_RING_BYTES (1024 * MIB)
#define DEFAULT_MAP_ENTRIES 65536

static void settings_destroy(struct settings *settings)
{
	sampler_destroy(&settings->sampler);
	strings_destroy(&settings->trace.selections);
	strings_destroy(&settings->trace.samples.inputs);
	vec_free(&settings->trace.ignored_pids);
}

/* No call has a colon or a slash in its name. */
OPTION_HANDLER(add_selection)
{
	event_specs *events = &settings->sampler.record.events;
	scoped(out) struct out calls = {};
	size_t length;

	settings->last_events = events->count;
	for (const char *at = value; *at; at += length + (at[length] == ',')) {
		scoped(memory) char *item = xstrndup(at, length = event_list_item_length(at));

		if (strpbrk(item, ":/"))
			TRY(event_specs_parse(events, item));
		else
			out_printf(&calls, "%s%s", calls.size ? "," : "", item);
	}
	settings->names_events = events->count > 0;
	if (calls.size || settings->last_events == events->count)
		vec_push(&settings->trace.selections, xstrdup(out_text(&calls)));
	return NULL;
}

OPTION_HANDLER(add_filter)
{
	event_specs *events = &settings->sampler.record.events;

	if (settings->last_events == events->count)
		return error_usage("--filter belongs after an -e of tracepoints. For a call's "
				   "arguments, use -e syscalls:sys_enter_NAME");
	return event_specs_add_filter(events, settings->last_events, value);
}

OPTION_HANDLER(set_faults)
{
	settings->faults = !value || equal(value, "maj") ? "major-faults"
			   : equal(value, "min")	 ? "minor-faults"
							 : "major-faults,minor-faults";
	if (value && !equal(value, "maj") && !equal(value, "min") && !equal(value, "all"))
		return error_usage("-F takes all, maj or min, not '%s'. Before a command, end the "
				   "options with --",
				   value);
	return NULL;
}

OPTION_HANDLER(set_call_graph)
{
	return call_graph_parse(&settings->sampler.record.call_graph, value);
}

OPTION_HANDLER(ignore_processes)
{
	if (!parse_ranges(value, 1 << 22, &settings->trace.ignored_pids))
		return error_usage("--filter-pids takes a list of process ids, not '%s'", value);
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
	{'e', "event", "LIST",
	 "only these calls, by name or glob; after a !, all but these. Also tracepoints and probes",
	 CALLS(add_selection)},
	{0, "expr", "LIST", NULL, CALLS(add_selection)},
	{0, "filter", "EXPR", "only these hits of the tracepoints of the last -e",
	 CALLS(add_filter), .age = WITH_THE_ALIAS},
	{'F', "pf", "{all|maj|min}", "show page faults too (default: maj)", CALLS(set_faults),
	 .age = WITH_THE_ALIAS},
	{0, "no-syscalls", NULL, "show no calls", CLEARS(trace.calls), .age = WITH_THE_ALIAS},
	{0, "call-graph", "fp|dwarf[,SIZE]|full", "show the stack of each line",
	 CALLS(set_call_graph), .age = WITH_THE_ALIAS},
	{0, "max-stack", "N", "so many frames of it; this implies --call-graph dwarf",
	 NUMBER(trace.samples.max_stack, MAX_STACK_FRAMES), .age = WITH_THE_ALIAS},
	{0, "min-stack", "N", "only lines with so many frames or more; likewise",
	 NUMBER(trace.min_frames, MAX_STACK_FRAMES), .age = WITH_THE_ALIAS},
	{0, "kernel-syscall-graph", NULL, "keep the kernel's frames in the stacks of calls",
	 SETS(trace.has_kernel_frames), .age = WITH_THE_ALIAS},
	{0, "filter-pids", "LIST", "leave these processes out", CALLS(ignore_processes),
	 .age = WITH_THE_ALIAS},
	{0, "libtraceevent_print", NULL, "show a tracepoint as the kernel would",
	 SETS(trace.uses_formats), .age = WITH_THE_ALIAS},
	{0, "no-comm", NULL, "show only the id of each thread", SETS(trace.hides_comm),
	 .age = WITH_THE_ALIAS},
	{0, "input", "FILE", "read this recording of 'trace record', which -i names too",
	 TEXT(input), .age = WITH_THE_ALIAS},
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
	{0, "syscalls", NULL, NULL, SETS(trace.calls)},
	{0, "proc-map-timeout", "MS", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "force-btf", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{'f', "force", NULL, NULL, IGNORED},
	{},
};

/* Of trace's own options, only those that say what to record may stand before the verb. */
static struct sift_error *check_before_verb(char *const *word, char *const *verb)
{
	static const char *const starts[] = {"-F",  "--pf", "--no-sys", "--sys",
					     "all", "maj",  "min"};

	for (; word < verb; word++) {
		bool is_taken = false;

		array_each(start, starts)
			is_taken |= starts_with(*word, *start);
		if (!is_taken)
			return error_usage(
				"before 'record', trace takes only -F and --no-syscalls, "
				"and not '%s'. Give the target and record's options "
				"after it, and choose calls with 'trace -i FILE -e'",
				*word);
	}
	return NULL;
}

/* It is record, of the two tracepoints of every call. */
static struct sift_error *record(struct invocation *invocation, const struct settings *settings)
{
	scoped(memory) VEC(const char *) words = {};

	if (settings->trace.calls) {
		vec_push(&words, "-e");
		vec_push(&words, CALL_ENTRY_EVENT "," CALL_EXIT_EVENT);
	}
	if (settings->faults) {
		vec_push(&words, "-de");
		vec_push(&words, settings->faults);
	}
	vec_push(&words, "-c1");
	do
		vec_push(&words, *invocation->words);
	while (*invocation->words++);
	invocation->command = &record_command;
	invocation->words = (char **)words.items;
	config_destroy(&invocation->config);
	invocation->config.is_read = false;
	return record_command.run(invocation);
}

/*
 * perf's -i names a recording, and ours has always been --no-inherit, which a command may follow.
 * What it is followed by tells them apart, as no recording can be run.
 */
static struct sift_error *take_input(struct invocation *invocation, struct settings *settings)
{
	const char *word = *invocation->words;

	if (!word || !equal(invocation->words[-1], "-i") ||
	    !(equal(word, "-") || names_recording(word)))
		return NULL;
	settings->input = *invocation->words++;
	return options_parse(invocation, settings);
}

static struct sift_error *settle_recording(struct settings *settings)
{
	struct trace_options *trace = &settings->trace;
	const struct target_options *target = &trace->target;

	if (*target->command || target->user || target->cgroups || trace->interval_ms ||
	    trace->grouping == GROUP_BY_CGROUP || settings->names_events || target->delay_ms ||
	    settings->sampler.record.call_graph.kind)
		return error_usage("a recording is shown as it was made. Choose from it with -e "
				   "CALLS, -p, -t, -C, --duration and --failure");
	trace->samples.selection = (struct selection_options){
		.pids = target->pids, .tids = target->tids, .cpus = target->cpus};
	vec_push(&trace->samples.inputs, xstrdup(settings->input));
	return check_export_path("-o", settings->output, &trace->samples.inputs);
}

static struct sift_error *settle_sampler(struct settings *settings, char **command_line)
{
	struct trace_options *trace = &settings->trace;
	struct record_options *record = &settings->sampler.record;

	if (!record->call_graph.kind &&
	    (trace->min_frames || trace->samples.max_stack != DEFAULT_MAX_STACK))
		record->call_graph.kind = CALL_GRAPH_DWARF;
	if (settings->faults) {
		record->sample_type |= PERF_SAMPLE_ADDR;
		TRY(event_specs_parse(&record->events, settings->faults));
	}
	/* As in perf, events alone are all that is shown. */
	trace->calls &= !settings->names_events || trace->selections.count || trace->summary;
	settings->sampler.wants_call_stacks =
		trace->calls && record->call_graph.kind > CALL_GRAPH_NONE;
	if (!trace->calls && (trace->summary || !record->events.count))
		return error_usage("without the calls there is no summary, and only -e and -F have "
				   "something to show");
	if (!record->events.count && !settings->sampler.wants_call_stacks)
		return NULL;
	if (!trace->lines)
		return error_usage("the summary is of calls alone, with no events, faults or "
				   "stacks. Give -S for both");
	record->command_line = command_line;
	return sampler_open(&settings->sampler, trace);
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.trace = {.ring_pages = DEFAULT_RING_BYTES / (size_t)getpagesize(),
			  .map_entries = DEFAULT_MAP_ENTRIES,
			  .calls = true,
			  .samples.max_stack = DEFAULT_MAX_STACK}};
	struct trace_options *trace = &settings.trace;
	char *const *const first_word = invocation->words;
	scoped(fd) int file = -1;
	scoped(signals) struct control signals = {};

	TRY(options_parse(invocation, &settings));
	if (options_take_verb(invocation, "record"))
		return check_before_verb(first_word, invocation->words - 1)
			       ?: record(invocation, &settings);
	TRY(take_input(invocation, &settings));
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
	TRY(settings.input ? settle_recording(&settings)
			   : settle_sampler(&settings, invocation->command_line));
	TRY(open_output(settings.output, false, &file));
	trace->output_fd = file >= 0 ? file : settings.output ? STDOUT_FILENO : STDERR_FILENO;
	trace->marks_loss = trace->output_fd != STDERR_FILENO;
	/* Nothing is to be mixed into JSON. */
	if (!trace->json || trace->output_fd != STDERR_FILENO) {
		remarks_go_to(&trace->target.remarks, remarks_on_stderr);
		trace->listener = trace_closing_line;
	}
	trace->samples.remarks = trace->target.remarks;
	trace->target.control = &signals;
	TRY(signals_open(&signals));
	return trace_run(trace, &invocation->exit_status);
}

const struct command trace_command = {
	.name = "trace",
	.summary = "show system calls with their arguments, or sum them up",
	.operands = "[record [OPTION...] | -i FILE] [--] [COMMAND [ARGUMENT...]]",
	.description = "Shows the system calls of a command with all its threads and children, of "
		       "running tasks, or of the "
		       "whole machine. A line is printed, and timed, when its call returns. The "
		       "closing line says how many "
		       "calls were shown, filtered by the options, and lost. Tracepoints, probes, "
		       "page faults and stacks can be shown among the calls. 'trace record' writes "
		       "the calls to a recording, with the options of record.",
	.groups = {{options, 0},
		   {target_option_table, offsetof(struct settings, trace.target)},
		   {start_option_table, offsetof(struct settings, trace.target)}},
	.examples =
		{{"Find the files that a command fails to open",
		  "perfsift trace --failure -e 'open*' -- perfsift test -w syscalls 10"},
		 {"Who sleeps, and what does the scheduler do meanwhile?",
		  "perfsift trace --call-graph full -e 'clock_nanosleep,sched:sched_switch' -- "
		  "sleep 0.01"},
		 {"Record now, and look later",
		  "perfsift trace record -o calls.data -- ls && perfsift trace -s -i calls.data"},
		 {"Sum up a command's calls",
		  "perfsift trace -s --errno-summary -- perfsift test -w syscalls"},
		 {"Sum up the whole machine by cgroup",
		  "perfsift trace -as --summary-mode=cgroup -- sleep 1"}},
	.lacks = {{" --sched ", "'record --off-cpu' shows what each thread waits for"},
		  {" --switch-on --switch-off --show-on-off-events ",
		   "record the events, and give these to script"},
		  {" --print-sample --map-dump ", "they debug perf's insides. Try -v"},
		  {" --tool_stats ", "the closing line says what was shown, filtered and lost"}},
	.run = run,
};
