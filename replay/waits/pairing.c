#include "replay/waits/pairing.h"

void clue_set(struct clue *clue, const struct event *event, const struct record_header *header)
{
	clue->event = event;
	clue->record.size = 0;
	bytes_add(&clue->record, header, header->size);
	if (clue->record.failed)
		out_of_memory();
}

struct paired_thread *pairing_find(const struct pairing *pairing, uint32_t tid)
{
	const uint32_t index = table_get(&pairing->by_tid, tid);

	return index == TABLE_NONE ? NULL : &pairing->threads.items[index];
}

struct paired_thread *pairing_see(struct pairing *pairing, uint32_t pid, uint32_t tid,
				  enum thread_state state, uint64_t time)
{
	struct paired_thread *known = pairing_find(pairing, tid);

	if (known)
		return known;
	table_add(&pairing->by_tid, tid, (uint32_t)pairing->threads.count);
	vec_push(&pairing->threads,
		 (struct paired_thread){pid, tid, .state = state, .began_ns = time,
					.since_ns = time, .told_ns = time});
	return &vec_last(&pairing->threads);
}

static void tell_times(const struct pairing *pairing, const struct paired_thread *thread,
		       uint64_t since, uint64_t time, struct thread_times spent)
{
	if (thread_times_wall_ns(&spent))
		pairing->hear_times(pairing->context, &(struct thread_times_record){
							      {RECORD_THREAD_TIMES, 0,
							       sizeof(struct thread_times_record)},
							      .time = time,
							      .pid = thread->pid,
							      .tid = thread->tid,
							      .since = since,
							      .spent = spent});
}

static void lose_track(const struct pairing *pairing, struct paired_thread *thread, uint64_t time)
{
	tell_times(pairing, thread, thread->since_ns, time,
		   (struct thread_times){.unexplained_ns = excess(time, thread->since_ns)});
	thread->since_ns = MAX(thread->since_ns, time);
}

/* The thread was in its state until `wait.end_ns`. */
static void spend(const struct pairing *pairing, struct paired_thread *thread,
		  struct paired_wait wait)
{
	const uint64_t length_ns = excess(wait.end_ns, thread->since_ns);

	if (thread->began_ns < pairing->doubted_until_ns) {
		lose_track(pairing, thread, wait.end_ns);
		return;
	}
	if (thread->state == STATE_RUNNING)
		thread->spent.running_ns += length_ns;
	else if (thread->state == STATE_RUNNABLE)
		thread->spent.runnable_ns += length_ns;
	else
		thread->spent.blocked_ns += length_ns;
	wait.thread = thread;
	wait.flags |= thread->began_ns < thread->since_ns ? WAIT_BEGAN_EARLIER : 0;
	if (thread->state != STATE_RUNNING && length_ns)
		pairing->hear_wait(pairing->context, &wait);
	thread->since_ns += length_ns;
}

static void enter(struct paired_thread *thread, enum thread_state state)
{
	thread->state = state;
	thread->began_ns = thread->since_ns;
	thread->was_looked_at = false;
}

void pairing_notice(struct pairing *pairing, struct paired_thread *thread, uint64_t time)
{
	if (thread->state == STATE_RUNNING)
		return;
	lose_track(pairing, thread, time);
	enter(thread, STATE_RUNNING);
	thread->stack.event = NULL;
}

void pairing_leave(struct pairing *pairing, struct paired_thread *thread, enum thread_state state,
		   uint64_t time)
{
	pairing_notice(pairing, thread, time);
	spend(pairing, thread, (struct paired_wait){.end_ns = time});
	enter(thread, state);
}

void pairing_wake(struct pairing *pairing, struct paired_thread *thread, const struct clue *waker,
		  uint64_t time)
{
	if (thread->state == STATE_RUNNING || thread->state == STATE_RUNNABLE)
		return;
	spend(pairing, thread, (struct paired_wait){.end_ns = time, .waker = waker});
	enter(thread, STATE_RUNNABLE);
}

void pairing_arrive(struct pairing *pairing, struct paired_thread *thread, uint64_t time)
{
	if (thread->state == STATE_RUNNING)
		lose_track(pairing, thread, time);
	else
		spend(pairing, thread, (struct paired_wait){.end_ns = time});
	enter(thread, STATE_RUNNING);
	thread->stack.event = NULL;
}

static void cut(const struct pairing *pairing, struct paired_thread *thread, uint64_t time)
{
	spend(pairing, thread, (struct paired_wait){.end_ns = time, .flags = WAIT_GOES_ON});
	tell_times(pairing, thread, thread->told_ns, thread->since_ns, thread->spent);
	thread->told_ns = thread->since_ns;
	thread->spent = (struct thread_times){};
}

void pairing_end(struct pairing *pairing, struct paired_thread *thread, uint64_t time)
{
	pairing_notice(pairing, thread, time);
	cut(pairing, thread, time);
	table_remove(&pairing->by_tid, thread->tid);
	bytes_destroy(&thread->stack.record);
	*thread = vec_last(&pairing->threads);
	if (thread != &pairing->threads.items[--pairing->threads.count])
		table_put(&pairing->by_tid, thread->tid,
			  (uint32_t)(thread - pairing->threads.items));
}

void pairing_exec(struct pairing *pairing, uint32_t pid, uint64_t time)
{
	for (size_t i = pairing->threads.count; i--;) {
		struct paired_thread *thread = &pairing->threads.items[i];

		if (thread->pid == pid && thread->tid != pid)
			pairing_end(pairing, thread, time);
	}
}

void pairing_doubt(struct pairing *pairing, uint64_t until_ns)
{
	pairing->doubted_until_ns = MAX(pairing->doubted_until_ns, until_ns);
}

void pairing_cut(struct pairing *pairing, uint64_t time)
{
	vec_each(thread, &pairing->threads)
		cut(pairing, thread, time);
}

void pairing_destroy(struct pairing *pairing)
{
	vec_each(thread, &pairing->threads)
		bytes_destroy(&thread->stack.record);
	vec_free(&pairing->threads);
	table_destroy(&pairing->by_tid);
	pairing->by_tid = (struct table){};
}
