/* The course of a trace. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/json.h"
#include "bpf/tracer.h"
#include "record/advice.h"
#include "record/trace/line.h"
#include "record/trace/readers.h"
#include "record/trace/summary.h"

#define LINES_TICK_NS (10 * NS_PER_MS)
/* Emptying the kernel's map this often makes room for the threads that come later. */
#define TALLIES_TICK_NS (500 * NS_PER_MS)

struct trace {
	const struct trace_options *options;
	struct target target;
	struct syscalls *syscalls;
	struct tracer *tracer;
	struct out out;
	struct line_printer lines;
	struct call_summary summary;
	struct tracer_ledger at_last_summary;
	uint64_t counted;
};

static void trace_destroy(struct trace *trace)
{
	target_destroy(&trace->target);
	tracer_close(trace->tracer);
	call_summary_destroy(&trace->summary);
	syscalls_destroy(&trace->syscalls);
	out_destroy(&trace->lines.scratch);
	out_destroy(&trace->out);
}

static void on_call(void *context, const struct call *call)
{
	line_print(&((struct trace *)context)->lines, call);
}

static void on_tally(void *context, const struct tally_key *key, const struct call_tally *tally)
{
	call_summary_add(&((struct trace *)context)->summary, key, tally);
}

static struct tracer_constants constants_of(const struct trace_options *options,
					    const struct target *target)
{
	return (struct tracer_constants){
		.min_duration_ns = options->min_duration_ns,
		.cgroup_on_v1 = cgroups_are_v1(),
		.grouping = options->grouping,
		.uid = target->user,
		.every_task = target->kind == TARGET_CPUS ||
			      (target->has_user && !target->pids.count && !target->tids.count),
		.by_uid = target->has_user,
		.by_cpu = options->target.cpus != NULL,
		.by_cgroup = target->cgroups.count > 0,
		.inherit = !options->target.no_inherit,
		.lines = options->lines,
		.summary = options->summary,
		.errnos = options->errno_summary,
		.histogram = options->percentiles,
		.failures_only = options->failures_only,
	};
}

static struct sift_error *open_tracer(struct trace *trace)
{
	const struct trace_options *options = trace->options;
	const struct target *target = &trace->target;
	scoped(memory) u64_vec cgroup_ids = {};
	scoped(memory) u32_vec pids = {};
	struct tracer_options wanted = {
		.constants = constants_of(options, target),
		.rules = trace->syscalls->rules,
		.pids = &target->pids,
		.tids = &target->tids,
		.task_state = TASK_TRACED,
		.cpus = &target->cpus,
		.cgroup_ids = &cgroup_ids,
		.ring_bytes = (uint32_t)(options->ring_pages * (uint64_t)getpagesize()),
		.tallies = (uint32_t)options->map_entries,
		.on_call = on_call,
		.on_tally = on_tally,
		.context = trace,
	};

	vec_each(cgroup, &target->cgroups)
		vec_push(&cgroup_ids, cgroup->id);
	if (wanted.constants.every_task || target->kind == TARGET_COMMAND) {
		vec_push(&pids,
			 (uint32_t)(wanted.constants.every_task ? getpid() : target->workload.pid));
		wanted.pids = &pids;
		wanted.task_state = wanted.constants.every_task ? TASK_IGNORED : TASK_FROM_EXEC;
	}
	if (wanted.constants.every_task && options->lines)
		readers_find(options->output_fd, &pids);
	return advice_on_bpf(tracer_open(&trace->tracer, &wanted), "trace");
}

static struct sift_error *start(struct trace *trace)
{
	uint64_t delay_ms = trace->options->target.delay_ms;

	if (delay_ms) {
		TRY(target_start(&trace->target));
		target_sleep(&trace->target, clock_ns(CLOCK_MONOTONIC) + delay_ms * NS_PER_MS);
	}
	trace->lines.start_ns = clock_ns(CLOCK_MONOTONIC);
	tracer_start(trace->tracer);
	return delay_ms ? NULL : target_start(&trace->target);
}

static void print_summary(struct trace *trace)
{
	struct tracer_ledger now = tracer_ledger(trace->tracer), before = trace->at_last_summary;

	call_summary_print(&trace->summary,
			   (struct call_ledger){now.filtered - before.filtered,
						now.lost_counts - before.lost_counts},
			   &trace->out);
	trace->at_last_summary = now;
	trace->counted += trace->summary.calls;
	call_summary_destroy(&trace->summary);
}

static struct sift_error *follow(struct trace *trace)
{
	const struct trace_options *options = trace->options;
	uint64_t interval_ns = options->interval_ms * NS_PER_MS, now = trace->lines.start_ns;
	uint64_t print_ns = interval_ns ? now + interval_ns : UINT64_MAX;
	uint64_t tallies_ns = options->summary ? now + TALLIES_TICK_NS : UINT64_MAX;
	struct pollfd own;
	bool more = false;

	while (target_is_running(&trace->target)) {
		target_wait(&trace->target, &own, 1,
			    MIN(MIN(print_ns, tallies_ns), !options->lines ? UINT64_MAX
							   : more	   ? 0
									   : now + LINES_TICK_NS));
		more = tracer_read_calls(trace->tracer);
		now = clock_ns(CLOCK_MONOTONIC);
		if (now >= MIN(print_ns, tallies_ns)) {
			TRY(tracer_read_tallies(trace->tracer));
			tallies_ns = now + TALLIES_TICK_NS;
		}
		if (interval_ns && now >= print_ns) {
			print_summary(trace);
			print_ns += ((now - print_ns) / interval_ns + 1) * interval_ns;
		}
		out_flush(&trace->out);
		if (trace->out.errnum ||
		    (options->max_calls && trace->lines.shown == options->max_calls))
			trace->target.interrupted = true;
	}
	return NULL;
}

static void print_json_ledger(struct json *json, uint64_t shown, struct call_ledger ledger)
{
	json_object(json, NULL);
	json_string(json, "type", "ledger");
	json_u64(json, "shown", shown);
	json_u64(json, "filtered", ledger.filtered);
	json_u64(json, "lost", ledger.lost);
	json_end_object(json);
	json_end_line(json);
}

static void close_books(struct trace *trace)
{
	const struct trace_options *options = trace->options;
	struct tracer_ledger kernel = tracer_ledger(trace->tracer);
	struct call_ledger ledger = {kernel.filtered + trace->lines.beyond_max,
				     options->lines ? kernel.lost_lines : kernel.lost_counts};
	uint64_t shown = options->lines ? trace->lines.shown : trace->counted;

	if (options->json && options->lines)
		print_json_ledger(&(struct json){&trace->out}, shown, ledger);
	else if (options->lines && ledger.lost && options->marks_loss)
		out_printf(&trace->out, "LOST %" PRIu64 " calls\n", ledger.lost);
	out_flush(&trace->out);
	if (kernel.lost_lines)
		remark(&options->target.remarks,
		       "calls were lost because the buffer filled. Try -m %" PRIu64 ", -e, or -s",
		       options->ring_pages * 4);
	if (kernel.lost_counts)
		remark(&options->target.remarks,
		       "calls were lost because the summary's map filled. Try --map-entries "
		       "%" PRIu64,
		       options->map_entries * 4);
	if (trace->lines.unread_arguments)
		remark(&options->target.remarks,
		       "%" PRIu64 " arguments couldn't be read, and are shown as addresses",
		       trace->lines.unread_arguments);
	if (options->listener.closed)
		options->listener.closed(
			options->listener.context,
			&(struct trace_outcome){shown, ledger.filtered, ledger.lost});
}

static struct sift_error *finish(struct trace *trace, int *exit_status)
{
	TRY(tracer_stop(trace->tracer));
	while (tracer_read_calls(trace->tracer))
		continue;
	*exit_status = target_finish(&trace->target);
	if (trace->options->summary) {
		TRY(tracer_read_tallies(trace->tracer));
		print_summary(trace);
	}
	close_books(trace);
	if (tracer_ledger(trace->tracer).missed_tasks)
		return error_new("the trace lacks %" PRIu64
				 " tasks, which the kernel had no memory to follow",
				 tracer_ledger(trace->tracer).missed_tasks);
	return out_finish(&trace->out);
}

struct sift_error *trace_run(const struct trace_options *options, int *exit_status)
{
	scoped(trace) struct trace trace = {.options = options};

	TRY(syscalls_open(&trace.syscalls, &options->selections));
	out_open(&trace.out, options->output_fd);
	trace.lines = (struct line_printer){options, trace.syscalls, &trace.out};
	trace.summary = (struct call_summary){options, trace.syscalls};
	TRY(target_open(&trace.target, &options->target));
	TRY(open_tracer(&trace));
	/* Here -u only narrows -p and -t, which the tracer sees to. The run ends with those tasks.
	 */
	trace.target.has_user = false;
	TRY(start(&trace));
	TRY(follow(&trace));
	return finish(&trace, exit_status);
}
