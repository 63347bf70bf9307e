/* The CPUs that this thread may run on, and how many of them the process can keep busy. */
#pragma once

#include <sched.h>

#include "base/macros.h"

/* The kernel refuses a set that has no room for all the CPUs that it could have. */
#define AFFINITY_CPUS 16384

struct affinity {
	cpu_set_t cpus[AFFINITY_CPUS / CPU_SETSIZE];
};

struct affinity affinity_get(void);
struct affinity affinity_of_one(uint32_t cpu);
struct affinity affinity_of_all_but(uint32_t cpu);
/* Those of `affinity` that the caller isn't on just now. */
struct affinity affinity_elsewhere(const struct affinity *affinity);
uint32_t affinity_count(const struct affinity *affinity);
/* Returns on one of them. Does nothing if the process's cpuset allows none. */
void affinity_set(const struct affinity *affinity);

/* Those of its affinity, within the quota of its cgroups. At least 1. */
uint32_t usable_cpus(void);
