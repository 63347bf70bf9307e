/*
 * CPU time as the scheduler accounts for it. It is coarse, to a hundredth of a second, but it needs
 * no privilege and sees what perf events can't: other modes, other tasks, and the hypervisor.
 */
#pragma once

#include "record/target/cgroup.h"

struct usage {
	uint64_t user_ns, kernel_ns;
	uint64_t idle_ns, stolen_ns; /* only of CPUs */
};

static inline uint64_t usage_busy_ns(struct usage usage)
{
	return usage.user_ns + usage.kernel_ns;
}

struct usage usage_plus(struct usage a, struct usage b);
/* No part goes below 0. */
struct usage usage_minus(struct usage a, struct usage b);
/* The step in which /proc gives times. */
uint64_t usage_resolution_ns(void);

/* `cpus` is sorted. */
struct usage usage_of_cpus(const u32_vec *cpus);
/* Nothing for a hierarchy that doesn't tell. */
struct usage usage_of_cgroups(const struct cgroup_root *root, const cgroup_vec *cgroups);

struct process_usage {
	uint32_t pid, parent;
	bool is_exiting;
	struct usage own, reaped; /* the second is of the children that it has waited for */
	uint64_t started_ns;
};

/* Of a whole process, or of one thread. False if it is gone. */
MUST_USE bool usage_of_task(uint32_t id, bool whole_process, struct process_usage *usage);

/* Appends the processes that descend from `roots`, but for those, ourselves and our own. */
void processes_below(const u32_vec *roots, u32_vec *found);
/* Appends those that started after we did, or in the same step of time, but for ourselves. */
void processes_since_us(u32_vec *found);
