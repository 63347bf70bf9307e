/* The course of a trace. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/json.h"
#include "record/advice.h"
#include "record/trace/readers.h"
#include "record/trace/tracing.h"

#define LINES_TICK_NS (10 * NS_PER_MS)
/* Emptying the kernel's map this often makes room for the threads that come later. */
#define TALLIES_TICK_NS (500 * NS_PER_MS)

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
	struct trace *trace = context;

	if (trace->merger)
		merger_take_call(trace->merger, call);
	else
		line_print(&trace->lines, call, NULL);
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

static struct sift_error *follow_processes(struct trace *trace)
{
	scoped(process_list) struct process_list list = {};

	while (target_list_processes(&trace->target, &list))
		TRY(tracer_follow(trace->tracer, &list.pids));
	return NULL;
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
		wanted.task_state = wanted.constants.every_task ? TASK_IGNORED : TASK_FROM_EXEC;
	}
	if (options->ignored_pids.count && !wanted.constants.every_task)
		return error_usage("--filter-pids leaves processes out of a trace of whole CPUs or "
				   "of a user. Give -a too");
	vec_append(&pids, &options->ignored_pids);
	if (wanted.constants.every_task && options->lines)
		readers_find(options->output_fd, &pids);
	TRY(advice_on_bpf(tracer_open(&trace->tracer, &wanted), "trace"));
	TRY(wanted.task_state == TASK_TRACED ? follow_processes(trace)
					     : tracer_follow(trace->tracer, &pids));
	remark_verbose(&options->target.remarks,
		       "opened the BPF programs of the system calls, with a buffer of %" PRIu64
		       " pages",
		       options->ring_pages);
	return NULL;
}

struct sift_error *trace_sleep_out_delay(struct trace *trace)
{
	uint64_t delay_ms = trace->options->target.delay_ms;

	if (delay_ms) {
		TRY(target_start(&trace->target));
		target_sleep(&trace->target, clock_ns(CLOCK_MONOTONIC) + delay_ms * NS_PER_MS);
	}
	return NULL;
}

struct sift_error *trace_start(struct trace *trace)
{
	const struct trace_options *options = trace->options;
	const uint64_t now = trace->lines.start_ns = clock_ns(CLOCK_MONOTONIC);

	trace->print_ns =
		options->interval_ms ? now + options->interval_ms * NS_PER_MS : UINT64_MAX;
	trace->tallies_ns = options->summary ? now + TALLIES_TICK_NS : UINT64_MAX;
	if (trace->tracer)
		tracer_start(trace->tracer);
	return options->target.delay_ms ? NULL : target_start(&trace->target);
}

static struct tracer_ledger ledger_of(const struct trace *trace)
{
	return trace->tracer ? tracer_ledger(trace->tracer) : trace->besides;
}

static void print_summary(struct trace *trace)
{
	struct tracer_ledger now = ledger_of(trace), before = trace->at_last_summary;

	call_summary_print(&trace->summary,
			   (struct call_ledger){now.filtered - before.filtered,
						now.lost_counts - before.lost_counts},
			   &trace->out);
	trace->at_last_summary = now;
	trace->counted += trace->summary.calls;
	call_summary_destroy(&trace->summary);
}

struct sift_error *trace_keep_up(struct trace *trace)
{
	const uint64_t interval_ns = trace->options->interval_ms * NS_PER_MS,
		       now = clock_ns(CLOCK_MONOTONIC);

	if (now >= MIN(trace->print_ns, trace->tallies_ns)) {
		TRY(tracer_read_tallies(trace->tracer));
		trace->tallies_ns = now + TALLIES_TICK_NS;
	}
	if (interval_ns && now >= trace->print_ns) {
		print_summary(trace);
		trace->print_ns += ((now - trace->print_ns) / interval_ns + 1) * interval_ns;
	}
	out_flush(&trace->out);
	trace->target.interrupted |= trace->out.errnum || lines_are_enough(&trace->lines);
	return NULL;
}

static struct sift_error *follow_calls(struct trace *trace)
{
	struct pollfd own;
	bool more = false;

	TRY(trace_sleep_out_delay(trace));
	TRY(trace_start(trace));
	while (target_is_running(&trace->target)) {
		const uint64_t lines_ns = !trace->options->lines ? UINT64_MAX
					  : more		 ? 0
						 : clock_ns(CLOCK_MONOTONIC) + LINES_TICK_NS;

		target_wait(&trace->target, &own, 1,
			    MIN(MIN(trace->print_ns, trace->tallies_ns), lines_ns));
		more = tracer_read_calls(trace->tracer);
		TRY(trace_keep_up(trace));
	}
	TRY(tracer_stop(trace->tracer));
	while (tracer_read_calls(trace->tracer))
		continue;
	return NULL;
}

static struct trace_outcome outcome_of_sightings(const struct trace *trace)
{
	return (struct trace_outcome){trace->lines.sightings_shown,
				      trace->sightings.filtered + trace->lines.sightings_withheld,
				      trace->sightings.lost};
}

static void print_json_ledger(struct trace *trace, uint64_t shown, struct call_ledger ledger)
{
	const struct trace_outcome events = outcome_of_sightings(trace);
	struct json *json = &(struct json){&trace->out};

	json_object(json, NULL);
	json_string(json, "type", "ledger");
	json_u64(json, "shown", shown);
	json_u64(json, "filtered", ledger.filtered);
	json_u64(json, "lost", ledger.lost);
	if (trace->options->samples.inputs.count) {
		json_object(json, "events");
		json_u64(json, "shown", events.shown);
		json_u64(json, "filtered", events.filtered);
		json_u64(json, "lost", events.lost);
		json_end_object(json);
		json_u64(json, "lost_stacks", trace->sightings.lost_stacks);
	}
	json_end_object(json);
	json_end_line(json);
}

static void close_books(struct trace *trace)
{
	const struct trace_options *options = trace->options;
	const struct trace_outcome events = outcome_of_sightings(trace);
	struct tracer_ledger kernel = ledger_of(trace);
	struct call_ledger ledger = {kernel.filtered + trace->lines.withheld,
				     options->lines ? kernel.lost_lines : kernel.lost_counts};
	uint64_t shown = options->lines ? trace->lines.shown : trace->counted;

	if (options->json && options->lines)
		print_json_ledger(trace, shown, ledger);
	else if (options->lines && ledger.lost && options->marks_loss)
		out_printf(&trace->out, "LOST %" PRIu64 " calls\n", ledger.lost);
	if (!options->json && events.lost && options->marks_loss)
		out_printf(&trace->out, "LOST %" PRIu64 " events\n", events.lost);
	out_flush(&trace->out);
	if (kernel.lost_lines && trace->tracer)
		remark(&options->target.remarks,
		       "calls were lost because the buffer filled. Try -m %" PRIu64 ", -e, or -s",
		       options->ring_pages * 4);
	if (kernel.lost_counts && trace->tracer)
		remark(&options->target.remarks,
		       "calls were lost because the summary's map filled. Try --map-entries "
		       "%" PRIu64,
		       options->map_entries * 4);
	if (trace->lines.unread_arguments)
		remark(&options->target.remarks,
		       "%" PRIu64 " arguments couldn't be read, and are shown as addresses",
		       trace->lines.unread_arguments);
	if (trace->sightings.lost_stacks)
		remark(&options->target.remarks,
		       "%" PRIu64 " calls lack their stack, as a buffer filled. Choose fewer with "
		       "-e, or use --call-graph fp",
		       trace->sightings.lost_stacks);
	if (options->listener.closed && options->calls)
		options->listener.closed(
			options->listener.context, "calls",
			&(struct trace_outcome){shown, ledger.filtered, ledger.lost});
	if (options->listener.closed &&
	    (!options->calls || events.shown || events.filtered || events.lost))
		options->listener.closed(options->listener.context, "events", &events);
}

static struct sift_error *finish(struct trace *trace, int *exit_status)
{
	if (trace->target.options)
		*exit_status = target_finish(&trace->target);
	if (trace->options->summary && trace->tracer)
		TRY(tracer_read_tallies(trace->tracer));
	if (trace->options->summary)
		print_summary(trace);
	close_books(trace);
	if (ledger_of(trace).missed_tasks)
		return error_new("the trace lacks %" PRIu64
				 " tasks, which the kernel had no memory to follow",
				 ledger_of(trace).missed_tasks);
	return out_finish(&trace->out);
}

struct sift_error *trace_run(const struct trace_options *options, int *exit_status)
{
	const bool is_live = !options->samples.inputs.count || options->sampler.start;
	scoped(trace) struct trace trace = {.options = options};

	TRY(syscalls_open(&trace.syscalls, &options->selections));
	out_open(&trace.out, options->output_fd);
	trace.lines = (struct line_printer){options, trace.syscalls, &trace.out};
	trace.summary = (struct call_summary){options, trace.syscalls};
	if (is_live)
		TRY(target_open(&trace.target, &options->target));
	if (is_live && options->calls)
		TRY(open_tracer(&trace));
	/* Here -u only narrows -p and -t, which the tracer sees to. The run ends with those tasks.
	 */
	trace.target.has_user = false;

	scoped(error) struct sift_error *error =
		(options->samples.inputs.count ? trace_follow_samples : follow_calls)(&trace);

	if (error && error->kind != SIFT_ERROR_DAMAGED)
		return take(error);
	return finish(&trace, exit_status) ?: take(error);
}
