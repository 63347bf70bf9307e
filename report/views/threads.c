#include "report/views/threads.h"

#include <inttypes.h>

#include "base/cleanup.h"

#define TIME_WIDTH 12
#define SHARE_WIDTH 7
/* Of the time that a thread was blocked. */
#define NOTEWORTHY_CAUSE 0.05

typedef VEC(struct thread_account) account_vec;

COMPARISON(by_id, struct thread_account)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

/* perf's sums are of blocks alone, so its threads' whole time is not known. */
static bool has_ledger(const struct recording *recording)
{
	return recording->wall.origin != WAITS_OF_PERF;
}

static bool knows_running(const struct recording *recording)
{
	return (has_ledger(recording) && !recording->wall.lacks_arrivals) ||
	       !recording->wall.lacks_cpu_samples;
}

static struct thread_times times_of(const struct recording *recording,
				    const struct thread_account *thread)
{
	if (has_ledger(recording))
		return thread->spent;
	return (struct thread_times){.running_ns = thread->sampled_ns[STATE_RUNNING],
				     .blocked_ns = thread->sampled_ns[STATE_BLOCKED]};
}

/* Returns how many idle ones were left out. */
static size_t list_threads(const struct recording *recording, account_vec *listed)
{
	size_t idle = 0;

	vec_each(thread, &recording->wall.threads) {
		const struct thread_times spent = times_of(recording, thread);
		const uint64_t busy_ns = spent.running_ns + spent.runnable_ns +
					 thread->sampled_ns[STATE_DISK] +
					 thread->sampled_ns[STATE_FAULT];

		if (!thread_times_wall_ns(&spent))
			continue;
		if (recording->wall.options.hides_idle &&
		    is_idle_share(busy_ns, thread_times_wall_ns(&spent))) {
			idle++;
			continue;
		}
		vec_push(listed, *thread);
		vec_last(listed).spent = spent;
	}
	vec_sort(listed, by_id);
	return idle;
}

static void print_part(struct out *out, bool is_known, uint64_t ns, uint64_t wall_ns)
{
	if (!is_known)
		out_printf(out, "%*s", TIME_WIDTH + SHARE_WIDTH, "unknown");
	else
		out_printf(out, " %*.3f %*s", TIME_WIDTH - 1, (double)ns / NS_PER_MS,
			   SHARE_WIDTH - 1, wall_ns ? share_text(share_of(ns, wall_ns)).text : "");
}

static void print_causes(struct out *out, const struct thread_account *thread)
{
	uint64_t left_ns[THREAD_STATES];

	memcpy(left_ns, thread->sampled_ns, sizeof(left_ns));
	for (const char *separator = "  ";; separator = ", ") {
		enum thread_state most = STATE_SLEEP;

		for (enum thread_state state = most; state < STATE_UNEXPLAINED; state++)
			most = left_ns[state] > left_ns[most] ? state : most;

		const double share = share_of(left_ns[most], thread->spent.blocked_ns);

		if (share < NOTEWORTHY_CAUSE)
			break;
		out_printf(out, "%s%s %.0f%%", separator, thread_state_kinds[most].key,
			   100 * MIN(share, 1));
		left_ns[most] = 0;
	}
	out_char(out, '\n');
}

static void print_times(struct out *out, const struct recording *recording,
			const struct thread_account *thread)
{
	const struct thread_times *spent = &thread->spent;
	const bool is_whole = has_ledger(recording);
	const uint64_t wall_ns = is_whole ? thread_times_wall_ns(spent) : 0;

	if (is_whole)
		out_printf(out, " %*.3f", TIME_WIDTH - 1, (double)wall_ns / NS_PER_MS);
	else
		out_printf(out, "%*s", TIME_WIDTH, "unknown");
	print_part(out, knows_running(recording), spent->running_ns, wall_ns);
	print_part(out, is_whole, spent->runnable_ns, wall_ns);
	print_part(out, true, spent->blocked_ns, wall_ns);
	print_part(out, is_whole, spent->unexplained_ns, wall_ns);
	print_causes(out, thread);
}

void threads_print(const struct recording *recording, struct out *out)
{
	const int width = TIME_WIDTH + SHARE_WIDTH;
	scoped(memory) account_vec threads = {};
	const size_t idle = list_threads(recording, &threads);
	struct thread_account all = {};
	int command_width = (int)strlen("command");

	vec_each(thread, &threads)
		command_width = MAX(command_width, (int)thread->comm->length);
	out_printf(out, "\n%7s  %-*s%*s%*s%*s%*s%*s  blocked on\n", "tid", command_width, "command",
		   TIME_WIDTH, "wall (ms)", width, "running", width, "runnable", width, "blocked",
		   width, "unexplained");
	vec_each(thread, &threads) {
		out_printf(out, "%7d  ", (int32_t)thread->tid);
		out_padded(out, thread->comm->text, thread->comm->length, -command_width);
		print_times(out, recording, thread);
		thread_times_add(&all.spent, &thread->spent);
		for (enum thread_state state = 0; state < THREAD_STATES; state++)
			all.sampled_ns[state] += thread->sampled_ns[state];
	}
	if (threads.count > 1) {
		out_printf(out, "%7s  %-*s", "", command_width, "all");
		print_times(out, recording, &all);
	}
	if (idle)
		out_printf(out, "%7zu  idle thread%s left out\n", idle, idle > 1 ? "s are" : " is");
}

void threads_print_json(const struct recording *recording, struct json *json)
{
	const bool is_whole = has_ledger(recording);
	scoped(memory) account_vec threads = {};

	list_threads(recording, &threads);
	json_array(json, "threads");
	vec_each(thread, &threads) {
		const struct thread_times *spent = &thread->spent;

		json_object(json, NULL);
		json_i64(json, "pid", (int32_t)thread->pid);
		json_i64(json, "tid", (int32_t)thread->tid);
		json_string(json, "comm", thread->comm->raw);
		json_u64_or_null(json, "wall_ns", is_whole, thread_times_wall_ns(spent));
		json_u64_or_null(json, "running_ns", knows_running(recording), spent->running_ns);
		json_u64_or_null(json, "runnable_ns", is_whole, spent->runnable_ns);
		json_u64(json, "blocked_ns", spent->blocked_ns);
		json_u64_or_null(json, "unexplained_ns", is_whole, spent->unexplained_ns);
		json_object(json, "blocked_on_ns");
		for (enum thread_state state = STATE_SLEEP; state < STATE_UNEXPLAINED; state++)
			if (thread->sampled_ns[state])
				json_u64(json, thread_state_kinds[state].key,
					 thread->sampled_ns[state]);
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
}

void notes_on_waits(const struct recording *recording, const struct remarks *remarks)
{
	const struct wall_findings *wall = &recording->wall;
	const struct {
		bool applies;
		const char *text;
	} notes[] = {
		{wall->lacks_cpu_samples, "it has no samples of a clock, or of cycles at a "
					  "frequency, so running time has no "
					  "stacks. Record with -e cpu-clock too"},
		{wall->times_cycles_by_rate,
		 "each sample of cycles is taken for one period of its frequency, which is rough "
		 "for threads that run in short bursts. Record with -e cpu-clock"},
		{wall->was_steered_apart && !wall->lacks_cpu_samples,
		 "--control enabled or disabled a single event, so running and waiting may be of "
		 "different times, and out of proportion. Choose a time in which both were on with "
		 "--time"},
		{wall->origin == WAITS_OF_PERF,
		 "perf's waits have no causes and no wakers, and leave out the time that a thread "
		 "was preempted"},
		{wall->lacks_wakeups, "it has no sched:sched_waking, so waiting for a CPU after a "
				      "wakeup counts as blocked"},
		{wall->lacks_arrivals && !wall->lacks_cpu_samples,
		 "it doesn't say when a thread got its CPU back, so each wait is taken to end at "
		 "its thread's next sample. Record with --switch-events, or with -a"},
		{wall->lacks_arrivals && wall->lacks_cpu_samples,
		 "it doesn't say when a thread got its CPU back, so each wait is too long by the "
		 "time that its thread ran after it. Record with --switch-events, or with -a"},
	};

	array_each(note, notes)
		if (note->applies)
			remark(remarks, "%s: %s", recording->name, note->text);
}
