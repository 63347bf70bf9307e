#include "base/cpus.h"

#include <string.h>

#include "base/quota.h"

struct affinity affinity_get(void)
{
	struct affinity affinity = {};

	sched_getaffinity(0, sizeof(affinity.cpus), affinity.cpus);
	return affinity;
}

struct affinity affinity_of_one(uint32_t cpu)
{
	struct affinity affinity = {};

	CPU_SET_S(cpu, sizeof(affinity.cpus), affinity.cpus);
	return affinity;
}

struct affinity affinity_of_all_but(uint32_t cpu)
{
	struct affinity affinity;

	memset(&affinity, 0xff, sizeof(affinity));
	CPU_CLR_S(cpu, sizeof(affinity.cpus), affinity.cpus);
	return affinity;
}

struct affinity affinity_elsewhere(const struct affinity *affinity)
{
	struct affinity others = *affinity;

	CPU_CLR_S((size_t)sched_getcpu(), sizeof(others.cpus), others.cpus);
	return others;
}

uint32_t affinity_count(const struct affinity *affinity)
{
	return (uint32_t)CPU_COUNT_S(sizeof(affinity->cpus), affinity->cpus);
}

void affinity_set(const struct affinity *affinity)
{
	sched_setaffinity(0, sizeof(affinity->cpus), affinity->cpus);
}

uint32_t usable_cpus(void)
{
	const struct affinity affinity = affinity_get();
	const uint32_t allowed = affinity_count(&affinity);

	return allowed > 1 ? MIN(allowed, quota_cpus("/proc/self")) : 1;
}
