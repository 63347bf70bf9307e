/* The events of a run that are counted through BPF. */
#pragma once

#include "bpf/cgroup_counter.h"
#include "bpf/program_counter.h"
#include "record/counters.h"
#include "record/stat/counts.h"

struct shared {
	const struct target *target;
	u32_vec threads; /* that are followed apart, under --per-thread */
	size_t events;
	VEC(struct leader *)
	leaders; /* by thread if there are any, then event; NULL for a plain one */
	struct cgroup_counter *cgroups;
	VEC(int) switch_fds;
	VEC(struct program_counter *) programs; /* by event, then program */
	size_t program_count;
	bool pinned;
};

/* Opens the events that have `shared_counter`, but for the unsupported ones. */
MUST_USE struct sift_error *shared_open(struct shared *shared, const struct stat_options *options,
					const struct counts *counts, const struct target *target);
/* Call it before reading. */
MUST_USE struct sift_error *shared_flush(const struct shared *shared);
/* What one follower has counted on one CPU. */
struct shared_gauge {
	uint32_t thread, event, cgroup, cpu;
};

MUST_USE struct sift_error *shared_read(const struct shared *shared, struct shared_gauge gauge,
					struct count *count);
/* Fails if a count is known to be too low. */
MUST_USE struct sift_error *shared_check(const struct shared *shared);
void shared_destroy(struct shared *shared);
