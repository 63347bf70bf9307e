/*
 * Makes waits out of context switches. It is told, in the order of time, when each thread leaves a
 * CPU, is woken and gets one. It tells of each wait once that has ended, and of how each thread
 * spent its time. Where what it is told doesn't fit together, that time is unexplained.
 */
#pragma once

#include "base/table.h"
#include "format/meta.h"
#include "format/waits.h"

/* A sample that has the stack of a wait, or of its waker. */
struct clue {
	const struct event *event; /* NULL: there is none */
	struct bytes record;
};

struct paired_thread {
	uint32_t pid, tid, cpu;
	enum thread_state state;
	uint64_t began_ns, since_ns; /* that state; and the part of it that is yet to be told */
	uint64_t told_ns;
	struct thread_times spent; /* since then */
	struct clue stack;	   /* while it runs: of the wait that it is about to begin */
	bool was_looked_at;	   /* in this wait; for the caller to set */
};

/* It is the thread's present state, from its `since_ns` on. */
struct paired_wait {
	const struct paired_thread *thread;
	uint64_t end_ns;
	uint16_t flags;		  /* enum wait_flags */
	const struct clue *waker; /* or NULL */
};

struct pairing {
	void (*hear_wait)(void *context, const struct paired_wait *wait);
	void (*hear_times)(void *context, const struct thread_times_record *times);
	void *context;

	VEC(struct paired_thread) threads;
	struct table by_tid;
	uint64_t doubted_until_ns;
};

/* Or NULL. It lasts until a thread is first seen, or ends. */
struct paired_thread *pairing_find(const struct pairing *pairing, uint32_t tid);
/* The same, but a new one is in this state from `time` on. */
struct paired_thread *pairing_see(struct pairing *pairing, uint32_t pid, uint32_t tid,
				  enum thread_state state, uint64_t time);
void pairing_leave(struct pairing *pairing, struct paired_thread *thread, enum thread_state state,
		   uint64_t time);
/* `waker` may be NULL. */
void pairing_wake(struct pairing *pairing, struct paired_thread *thread, const struct clue *waker,
		  uint64_t time);
void pairing_arrive(struct pairing *pairing, struct paired_thread *thread, uint64_t time);
/* It is seen to run, so if it was waiting, its arrival was missed. */
void pairing_notice(struct pairing *pairing, struct paired_thread *thread, uint64_t time);
void pairing_end(struct pairing *pairing, struct paired_thread *thread, uint64_t time);
/* Ends the process's other threads. One that execs takes the id of the first, and has no exit. */
void pairing_exec(struct pairing *pairing, uint32_t pid, uint64_t time);
/* Switches are missing from here until then, so no state that began before then can be trusted. */
void pairing_doubt(struct pairing *pairing, uint64_t until_ns);
/* Tells of all that is under way. */
void pairing_cut(struct pairing *pairing, uint64_t time);
/* Leaves it without threads, and fit for more. */
void pairing_destroy(struct pairing *pairing);

void clue_set(struct clue *clue, const struct event *event, const struct record_header *header);

static inline const struct record_header *clue_header(const struct clue *clue)
{
	return (const struct record_header *)clue->record.data;
}
