/*
 * What others record of context switches, for the pairing. Switch records are the best witnesses:
 * with them, a sample of sched_switch only gives the stack. Without them it must give the time of
 * arrival too, which it does only where the task that left was recorded as well.
 */
#include "replay/waits/wall.h"

/* The bits above say that the task was preempted, and have moved from one kernel to another. */
#define STATE_BITS 0xff
#define DEAD_BITS 0x30
#define IN_INTERRUPT_BITS 0x18

static bool read_field(struct wall *wall, const struct record *record, const char *name,
		       uint64_t *value)
{
	if (record->event->attr.is.type != PERF_TYPE_TRACEPOINT)
		return false;
	if (!wall->tracepoints)
		wall->tracepoints =
			tracepoints_open(&wall->recording->tracing_data, wall->parser_lock);
	return tracepoints_read(wall->tracepoints, &record->sample, name, value);
}

bool wall_is_woken_by_interrupt(struct wall *wall, const struct record *wakeup)
{
	uint64_t flags;

	return !wakeup->sample.tid ||
	       (read_field(wall, wakeup, "common_flags", &flags) && flags & IN_INTERRUPT_BITS);
}

/* NULL for an idle task, and for the last switch of one that has exited. */
static struct paired_thread *see(struct wall *wall, const struct sample *sample)
{
	struct paired_thread *thread = pairing_find(&wall->pairing, sample->tid);

	if (!thread && sample->tid && sample->tid != NO_PID &&
	    !machine_thread(wall->machine, sample->pid, sample->tid)->exit_time)
		thread = pairing_see(&wall->pairing, sample->pid, sample->tid, STATE_RUNNING,
				     sample->time);
	if (thread)
		thread->cpu = sample->cpu;
	return thread;
}

static struct paired_thread *find_by_field(struct wall *wall, const struct record *record,
					   const char *name)
{
	uint64_t id;

	if (!read_field(wall, record, name, &id))
		return NULL;

	const uint32_t tid = table_get(&wall->tids, id);

	return pairing_find(&wall->pairing, tid == TABLE_NONE ? (uint32_t)id : tid);
}

/* Where no arrival is recorded, the thread's next record must do, of which a note then tells. */
static void see_running(struct wall *wall, struct paired_thread *thread, uint64_t time)
{
	if (thread->state == STATE_RUNNING)
		return;
	wall->recording->wall.lacks_arrivals |= !wall->sees_every_switch;
	if (!wall->sees_every_switch)
		pairing_arrive(&wall->pairing, thread, time);
	else
		pairing_notice(&wall->pairing, thread, time);
}

static void take_switch_sample(struct wall *wall, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct paired_thread *thread = see(wall, sample);
	uint64_t state = 1, id;

	wall->sees_every_switch |=
		!sample->tid && record->event->attr.is.type == PERF_TYPE_TRACEPOINT;
	if (thread && read_field(wall, record, "prev_pid", &id))
		table_put(&wall->tids, id, thread->tid);
	if (thread) {
		see_running(wall, thread, sample->time);
		clue_set(&thread->stack, record->event, record->header);
	}
	if (wall->has_switch_records)
		return;
	read_field(wall, record, "prev_state", &state);
	if (thread && state & DEAD_BITS)
		pairing_end(&wall->pairing, thread, sample->time);
	else if (thread)
		pairing_leave(&wall->pairing, thread,
			      state & STATE_BITS ? STATE_BLOCKED : STATE_RUNNABLE, sample->time);
	thread = find_by_field(wall, record, "next_pid");
	if (thread)
		pairing_arrive(&wall->pairing, thread, sample->time);
}

static void take_wakeup(struct wall *wall, const struct record *record)
{
	struct paired_thread *thread = find_by_field(wall, record, "pid");

	if (!thread)
		return;
	clue_set(&wall->waker, record->event, record->header);
	pairing_wake(&wall->pairing, thread, &wall->waker, record->sample.time);
}

static void take_switch_record(struct wall *wall, const struct record *record)
{
	const uint16_t misc = record->header->misc;
	struct paired_thread *thread = see(wall, &record->sample);

	if (thread && misc & MISC_SWITCH_OUT)
		pairing_leave(&wall->pairing, thread,
			      misc & MISC_SWITCH_PREEMPT ? STATE_RUNNABLE : STATE_BLOCKED,
			      record->sample.time);
	else if (thread)
		pairing_arrive(&wall->pairing, thread, record->sample.time);
}

void wall_pair(struct wall *wall, const struct record *record, enum wall_role role)
{
	const uint32_t type = record->header->type;
	const uint64_t time = record->sample.time;
	struct paired_thread *thread;

	if (!time || time == NO_TIME)
		return;
	wall->last_ns = MAX(wall->last_ns, time);
	if (type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE) {
		take_switch_record(wall, record);
	} else if (type == RECORD_LOST) {
		pairing_doubt(&wall->pairing, time);
	} else if (type == RECORD_COMM && record->header->misc & MISC_COMM_EXEC) {
		pairing_exec(&wall->pairing, record_as(comm, record->header)->pid, time);
	} else if (type == RECORD_EXIT) {
		thread = pairing_find(&wall->pairing, record_as(task, record->header)->tid);
		if (!thread)
			return;
		see_running(wall, thread, time);
		pairing_end(&wall->pairing, thread, time);
	} else if (role == WALL_SWITCHES) {
		take_switch_sample(wall, record);
	} else if (role == WALL_WAKEUPS) {
		take_wakeup(wall, record);
	} else if (role == WALL_RUNNING && (thread = see(wall, &record->sample)) &&
		   !wall->sees_every_switch) {
		/* Otherwise it may lie in the moment between two halves of a switch. */
		see_running(wall, thread, time);
	}
}
