#include "base/cpus.h"

#include <errno.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/quota.h"

#define MOST_CPUS (1 << 20)

/* The kernel refuses a set that has no room for all the CPUs that it could have. */
static uint32_t allowed_cpus(void)
{
	for (size_t room = CPU_SETSIZE; room <= MOST_CPUS; room *= 2) {
		const size_t size_bytes = CPU_ALLOC_SIZE(room);
		scoped(memory) cpu_set_t *cpus = xcalloc(1, size_bytes);

		if (sched_getaffinity(0, size_bytes, cpus) == 0)
			return (uint32_t)CPU_COUNT_S(size_bytes, cpus);
		if (errno != EINVAL)
			break;
	}
	return 1;
}

uint32_t usable_cpus(void)
{
	const uint32_t allowed = allowed_cpus();
	const uint32_t quota = allowed > 1 ? quota_cpus("/proc/self") : NO_QUOTA;

	return MIN(allowed, quota);
}
