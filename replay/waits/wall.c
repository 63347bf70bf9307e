#include "replay/waits/wall.h"

#include "base/cleanup.h"
#include "replay/mapping.h"

#define WORD sizeof(uint64_t)

static struct thread_account *account_of(struct wall *wall, uint32_t pid, uint32_t tid)
{
	struct wall_findings *findings = &wall->recording->wall;
	const uint64_t id = (uint64_t)pid << 32 | tid;
	uint32_t index = table_get(&wall->accounts_by_id, id);

	if (index == TABLE_NONE) {
		index = (uint32_t)findings->threads.count;
		table_add(&wall->accounts_by_id, id, index);
		vec_push(&findings->threads, (struct thread_account){pid, tid});
	}

	struct thread_account *account = &findings->threads.items[index];
	struct thread *thread = machine_thread(wall->machine, pid, tid);

	/* The machine may have forgotten a thread that took long to exit. */
	if (thread->is_named || !account->comm)
		account->comm = machine_comm(wall->machine, thread);
	return account;
}

static void pass_on(struct wall *wall, const struct wall_sample *sample)
{
	if (wall->hear && !wall->error)
		wall->error = wall->hear(wall->context, sample);
}

static void count_and_pass_on(struct wall *wall, const struct wall_sample *span)
{
	const struct sample *sample = &span->record->sample;

	/* An idle CPU is no thread's time. */
	if (!sample->tid)
		return;
	account_of(wall, sample->pid, sample->tid)->sampled_ns[span->state] += sample->period;
	pass_on(wall, span);
}

static struct record record_of(const struct clue *clue)
{
	struct record record = {clue_header(clue), (struct event *)clue->event};

	sample_decode(&record.sample, &clue->event->attr.is, record.header);
	return record;
}

/* It lasts until the next. */
static struct record make_up(struct wall *wall, const struct sample *sample)
{
	wall->made_up.size = 0;
	sample_encode(&wall->made_up, &wall->stackless.attr.is, sample, MODE_USER);
	if (wall->made_up.failed)
		out_of_memory();
	return record_of(&(struct clue){&wall->stackless, wall->made_up});
}

/* Time that is known only from a thread's ledger. */
static void add_without_stack(struct wall *wall, const struct thread_times_record *times,
			      enum thread_state state, uint64_t ns)
{
	if (!ns)
		return;

	const struct record record = make_up(wall, &(struct sample){.pid = times->pid,
								    .tid = times->tid,
								    .cpu = ANY_CPU,
								    .time = times->time,
								    .period = ns});

	pass_on(wall,
		&(struct wall_sample){&record, true, state, .is_spread = state == STATE_UNEXPLAINED,
				      .is_of_ledger = true});
}

static void hear_times(void *context, const struct thread_times_record *times)
{
	struct wall *wall = context;
	const struct recording *recording = wall->recording;

	thread_times_add(&account_of(wall, times->pid, times->tid)->spent, &times->spent);
	add_without_stack(wall, times, STATE_UNEXPLAINED, times->spent.unexplained_ns);
	if (recording->wall.lacks_cpu_samples && !recording->selection.times.count)
		add_without_stack(wall, times, STATE_RUNNING, times->spent.running_ns);
}

static void hear_wait(void *context, const struct paired_wait *wait)
{
	struct wall *wall = context;
	const struct paired_thread *thread = wait->thread;
	const struct sample span = {.pid = thread->pid,
				    .tid = thread->tid,
				    .cpu = thread->cpu,
				    .time = wait->end_ns,
				    .period = wait->end_ns - thread->since_ns};
	struct record record =
		thread->stack.event ? record_of(&thread->stack) : make_up(wall, &span);
	const struct record waker = wait->waker ? record_of(wait->waker) : (struct record){};

	record.sample.time = span.time;
	record.sample.period = span.period;
	count_and_pass_on(wall,
			  &(struct wall_sample){
				  &record, true, thread->state, true, wait->waker ? &waker : NULL,
				  wait->waker && wall_is_woken_by_interrupt(wall, &waker)});
}

void wall_open(struct wall *wall)
{
	wall->pairing = (struct pairing){hear_wait, hear_times, wall};
	wall->stackless.attr.is.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
					      PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
}

/* A pipe tells of its events one by one. */
static void learn_events(struct wall *wall)
{
	const struct meta *meta = wall->recording->meta;
	struct wall_findings *findings = &wall->recording->wall;
	const struct event *by_role[WALL_WAKEUPS + 1] = {};

	vec_extend(&wall->roles, meta->events.count);
	wall_find_roles(meta, wall->roles.items);
	vec_each(event, &meta->events)
		by_role[wall->roles.items[(*event)->index]] = *event;
	wall->sees_every_switch |= wall->has_switch_records = meta_has_switch_records(meta);
	findings->origin = by_role[WALL_WAITS]					? WAITS_RECORDED
			   : by_role[WALL_PERF_WAITS]				? WAITS_OF_PERF
			   : by_role[WALL_SWITCHES] || wall->has_switch_records ? WAITS_PAIRED
										: WAITS_NONE;
	findings->lacks_cpu_samples = !by_role[WALL_RUNNING];
	findings->times_cycles_by_rate =
		by_role[WALL_RUNNING] && !attr_is_clock(&by_role[WALL_RUNNING]->attr.is);
	findings->lacks_wakeups = findings->origin == WAITS_PAIRED && !by_role[WALL_WAKEUPS];
	if (!findings->states)
		findings->states =
			mapping_binary(wall->machine, (struct binary_identity){.kind = BINARY_DATA},
				       "[state]", NO_PID);
}

static void add_running(struct wall *wall, const struct record *record)
{
	struct record timed = *record;

	timed.sample.period = sample_cpu_ns(&record->sample);
	count_and_pass_on(wall, &(struct wall_sample){&timed, .state = STATE_RUNNING});
}

static void add_wait(struct wall *wall, const struct record *record)
{
	const struct sample *wait = &record->sample;
	const struct record waker = wall->waker.event ? record_of(&wall->waker) : (struct record){};
	const bool is_woken = wall->waker.event && wait->weight3 & WAIT_HAS_WAKER &&
			      waker.sample.time == wait->time && waker.sample.weight == wait->tid;

	count_and_pass_on(wall, &(struct wall_sample){record, false, wait_state(wait),
						      !(wait->weight3 & WAIT_IS_SUM),
						      is_woken ? &waker : NULL,
						      waker.sample.weight3 & WAKER_IS_INTERRUPT});
}

/* Since 6.15, what counts is in the raw data: the task, the period, and the call chain. */
static bool unpack_perf_wait(struct wall *wall, struct record *record)
{
	struct cursor raw = cursor_over(record->sample.raw, record->sample.raw_size);
	struct sample sample = {.time = record->sample.time, .cpu = record->sample.cpu};

	sample.pid = cursor_u32(&raw);
	sample.tid = cursor_u32(&raw);
	sample.period = cursor_u64(&raw);
	sample.callchain_count = (uint32_t)cursor_u64(&raw);
	sample.callchain = cursor_array(&raw, sample.callchain_count, WORD);
	if (raw.overrun)
		return false;
	*record = make_up(wall, &sample);
	return true;
}

static void add_perf_wait(struct wall *wall, const struct record *record)
{
	struct record wait = *record;
	const bool is_packed = record->event->attr.is.sample_type & PERF_SAMPLE_RAW;
	const bool is_sum = record->sample.time >= PERF_SUMS_TIME;

	if (is_packed && !unpack_perf_wait(wall, &wait))
		return;
	wait.sample.time = is_sum ? NO_TIME : wait.sample.time;
	count_and_pass_on(wall, &(struct wall_sample){&wait, is_packed, STATE_BLOCKED, !is_sum});
}

struct sift_error *wall_add(struct wall *wall, const struct record *record)
{
	const struct record_header *header = record->header;
	const bool is_sample = header->type == RECORD_SAMPLE;

	if (!record->event)
		return NULL;
	if (wall->roles.count < wall->recording->meta->events.count &&
	    (record_is_from_kernel(header->type) || header->type == RECORD_THREAD_TIMES) &&
	    record->sample.time)
		learn_events(wall);
	if (record->event->index >= wall->roles.count)
		return NULL;

	const enum wall_role role =
		is_sample ? wall->roles.items[record->event->index] : WALL_IGNORED;

	if (header->type == RECORD_EVENT_COVERAGE &&
	    record_as(coverage, header)->flags & COVERAGE_STEERED_APART)
		wall->recording->wall.was_steered_apart = true;
	if (wall->recording->wall.origin == WAITS_PAIRED)
		wall_pair(wall, record, role);
	if (role == WALL_RUNNING)
		add_running(wall, record);
	else if (role == WALL_WAITS)
		add_wait(wall, record);
	else if (role == WALL_WAKERS)
		clue_set(&wall->waker, record->event, header);
	else if (role == WALL_PERF_WAITS)
		add_perf_wait(wall, record);
	else if (header->type == RECORD_THREAD_TIMES)
		hear_times(wall, record_as(thread_times, header));
	return take(wall->error);
}

struct sift_error *wall_finish(struct wall *wall)
{
	learn_events(wall);
	if (wall->recording->wall.origin == WAITS_NONE)
		return error_new("it has no waits, which --wall needs. Record with --off-cpu");
	pairing_cut(&wall->pairing, wall->last_ns);
	return take(wall->error);
}

void wall_destroy(struct wall *wall)
{
	pairing_destroy(&wall->pairing);
	tracepoints_close(take(wall->tracepoints));
	sift_error_free(take(wall->error));
	table_destroy(&wall->accounts_by_id);
	table_destroy(&wall->tids);
	bytes_destroy(&wall->waker.record);
	bytes_destroy(&wall->made_up);
	vec_free(&wall->roles);
}
