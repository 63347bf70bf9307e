/* The events of a run that are counted through BPF. */
#pragma once

#include "bpf/cgroup_counter.h"
#include "bpf/program_counter.h"
#include "record/counters.h"
#include "record/stat/counts.h"

struct shared {
	const struct target *target;
	VEC(struct leader *) leaders; /* by event; NULL for a plain one */
	struct cgroup_counter *cgroups;
	VEC(int) switch_fds;
	VEC(struct program_counter *) programs; /* by event, then program */
	size_t program_count;
	bool pinned;
};

/* Opens the events that have `shared_counter`, but for the unsupported ones. */
MUST_USE struct sift_error *shared_open(struct shared *shared, const struct stat_options *options,
					const struct counts *counts);
/* Call it before reading. */
MUST_USE struct sift_error *shared_flush(const struct shared *shared);
MUST_USE struct sift_error *shared_read(const struct shared *shared, struct place place,
					uint32_t cpu, struct count *count);
/* Fails if a count is known to be too low. */
MUST_USE struct sift_error *shared_check(const struct shared *shared);
void shared_destroy(struct shared *shared);
