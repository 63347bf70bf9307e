/* The kernel's counters for a list of events on a target: one per event, task, CPU and cgroup. */
#pragma once

#include "record/events/open.h"
#include "record/target/target.h"

struct counter {
	int fd;
	uint32_t spec, cgroup; /* indexes */
	pid_t tid;
	int cpu;
	uint64_t id;
};

struct counters {
	event_specs *specs;
	const struct target *target;
	bool per_cpu; /* even on a task, as sampling needs */
	VEC(struct counter) all;
	VEC(int) pilots; /* descriptors that keep the kernel's times of cgroups running */
	/* May be NULL. Called for each counter before any task can inherit it. */
	struct sift_error *(*prepare)(void *context, const struct counter *counter);
	void *context;
};

/* A site of the target, to try events on. */
struct counter_site counters_trial_site(const struct target *target, bool per_cpu);
/* Opens every event that is not skipped. Fill in `counters` first. */
MUST_USE struct sift_error *counters_open(struct counters *counters);
/* Whole groups, in every task that has inherited them. `spec` is a leader's index, or NO_LEADER for
 * all. */
void counters_enable(const struct counters *counters, uint32_t spec, bool enable);
/* All of them, without waiting: for a task that got no anchor. */
void counters_enable_again(const struct counters *counters);
void counters_destroy(struct counters *counters);

struct reading {
	uint64_t value, enabled_ns, running_ns, lost;
};

/* Includes what inherited from it. What its read_format lacks is 0. */
MUST_USE bool counter_read(const struct counters *counters, const struct counter *counter,
			   struct reading *reading);
