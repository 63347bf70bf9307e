/*
 * --wall: a recording as time that passed. Its samples of CPU time and its waits become *spans* of
 * nanoseconds, each in a state. The waits may be ours, perf's, or paired here from the records of
 * context switches. It also keeps each thread's ledger of time. It runs on the sequencer's thread.
 */
#pragma once

#include "format/reader.h"
#include "replay/machine.h"
#include "replay/recording.h"
#include "replay/tracepoints.h"
#include "replay/waits/pairing.h"

/* What --wall makes of an event's samples. */
enum wall_role {
	WALL_IGNORED,
	WALL_RUNNING,
	WALL_WAITS,
	WALL_WAKERS,
	WALL_PERF_WAITS, /* sums by stack, without a time, and only of blocks */
	WALL_SWITCHES,
	WALL_WAKEUPS,
};

/* A sample, as a stretch of its thread's time. */
struct wall_sample {
	const struct record *record; /* its sample has the span's end and its length */
	bool is_made_up;	     /* so it is in no chunk, and the ledger has no such sample */
	enum thread_state state;
	bool is_spread;		    /* over the time before its end, and not only at that */
	const struct record *waker; /* or NULL */
	bool waker_is_interrupt;
	bool is_of_ledger; /* no sample tells of this time, but only the thread's ledger */
};

struct wall {
	struct recording *recording;
	struct machine *machine;
	pthread_mutex_t *parser_lock;
	/* NULL if only the threads' ledger is wanted. */
	struct sift_error *(*hear)(void *context, const struct wall_sample *sample);
	void *context;

	VEC(enum wall_role) roles; /* by event */
	struct sift_error *error;
	struct table accounts_by_id;
	struct clue waker;	/* of the wait that comes next */
	struct event stackless; /* of the samples that are made up for want of one */
	struct bytes made_up;

	/* For pairing. */
	struct pairing pairing;
	struct tracepoints *tracepoints;
	struct table tids; /* by the ids that tracepoints have, which are the first namespace's */
	bool has_switch_records, sees_every_switch;
	uint64_t last_ns;
};

/* Fill in the first group of its members before. */
void wall_open(struct wall *wall);
/* Any record, in their order, once the machine has learnt from it. */
MUST_USE struct sift_error *wall_add(struct wall *wall, const struct record *record);
/* After the last. Fails if the recording has no waits. */
MUST_USE struct sift_error *wall_finish(struct wall *wall);
void wall_destroy(struct wall *wall);

/* roles.c: by event. */
void wall_find_roles(const struct meta *meta, enum wall_role *roles);
bool meta_has_switch_records(const struct meta *meta);
/* Its samples come after their threads have ended. */
bool meta_has_perf_waits(const struct meta *meta);
/* Of a sample of WALL_RUNNING. */
uint64_t sample_cpu_ns(const struct sample *sample);

/* switching.c: a record that may tell of a context switch goes to the pairing. */
void wall_pair(struct wall *wall, const struct record *record, enum wall_role role);
bool wall_is_woken_by_interrupt(struct wall *wall, const struct record *wakeup);
