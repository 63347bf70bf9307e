/*
 * Samples, added up. Frames are interned as places, and each distinct combination of event, task
 * and stack is one bucket, so memory follows the variety of a profile and not its length. The
 * histogram, the folded stacks, the flame graph and pprof are all drawn from this.
 */
#pragma once

#include "report/session.h"

/* A function; or a line of it if lines are wanted; or an address that has no name. */
struct place {
	const struct binary *binary; /* NULL: unknown */
	const struct name *function; /* NULL: unknown */
	const struct name *line, *file;
	uint64_t address; /* the function's start; with no function, the offset in the binary */
	uint64_t ip;	  /* where it was first seen */
	struct bucket *bucket; /* the first without a stack */
	bool is_kernel, is_inlined;
};

/* What tells samples apart, besides their stacks. What was not asked for is zero. */
struct task {
	const struct name *comm, *cgroup;
	uint64_t time;
	uint32_t pid, tid, cpu;
	uint32_t event; /* an index into the profile's */
};

static inline bool same_task(const struct task *a, const struct task *b)
{
	return a->comm == b->comm && a->event == b->event && a->tid == b->tid && a->pid == b->pid &&
	       a->cpu == b->cpu && a->cgroup == b->cgroup && a->time == b->time;
}

enum profile_detail {
	DETAIL_COMM = 1 << 0,
	DETAIL_PID = 1 << 1,
	DETAIL_TID = 1 << 2,
	DETAIL_CPU = 1 << 3,
	DETAIL_CGROUP = 1 << 4,
	DETAIL_TIME = 1 << 5,
	DETAIL_LINES = 1 << 6,
	DETAIL_STACKS = 1 << 7,
};

struct tally {
	uint64_t samples, period;
};

struct bucket {
	struct tally tally;
	uint32_t task;
	uint32_t own; /* the place of the sample itself, which is never an inlined one */
	uint32_t depth;
	bool truncated;
	uint32_t places[]; /* its stack, the innermost first; without one, just `own` */
};

/* A stack waits for a few more samples while its bucket is fetched from memory. */
#define PENDING_STACKS 4

struct pending_stack {
	u32_vec places; /* empty: none waits here */
	uint64_t hash, period;
	uint32_t task, own;
	bool truncated;
};

/* The events of that name, in all the recordings. */
struct profile_event {
	const struct name *name;
	const struct name *group_name;
	uint32_t leader;
	struct tally total; /* also of the tasks that were not chosen */
	struct balance balance;
	bool has_stacks, is_clock, is_dummy;
	const struct session *last_seen_in;
};

struct profile {
	unsigned int details;
	uint64_t time_quantum_ns;
	/* One event on several kinds of core counts as one, unless one of those was asked for. */
	bool merges_cores;
	const char *asked_event; /* or NULL */
	struct names *names;

	VEC(struct profile_event) events;
	VEC(struct place) places;
	VEC(struct task) tasks;
	VEC(struct bucket *) buckets;
	uint64_t lost_unattributed;

	struct arena arena;
	struct table places_by_hash, tasks_by_hash, buckets_by_hash;
	const struct session *session; /* that `event_indexes` is for */
	u32_vec event_indexes;
	struct pending_stack pending[PENDING_STACKS];
	size_t turn;
	uint32_t recent_task;
};

void profile_add(struct profile *profile, struct session *session, const struct hit *hit);
/* After the last sample: takes over the ledgers. */
void profile_finish(struct profile *profile, const struct sessions *sessions);
/* The name of a frame in a flame graph: its function, or else its binary in brackets. */
const struct name *profile_label(struct profile *profile, const struct place *place);
/* The index of the event with this name; with NULL, of the first that has samples. */
MUST_USE struct sift_error *profile_choose_event(const struct profile *profile, const char *name,
						 uint32_t *index);
void profile_destroy(struct profile *profile);

#define TRUNCATED_LABEL "[truncated]"
