/*
 * usage: cpus [PROC_FOLDER]
 * Prints usable_cpus() on a machine that seems to have 5,000; or the quota that the folder tells
 * of. Link it with --wrap=sched_getaffinity.
 */
#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "base/cpus.h"
#include "base/quota.h"

#define CPUS 5000

int pretend_affinity(pid_t pid, size_t size, cpu_set_t *set) __asm__("__wrap_sched_getaffinity");

int pretend_affinity(pid_t pid, size_t size, cpu_set_t *set)
{
	if (pid || size < CPU_ALLOC_SIZE(CPUS)) {
		errno = EINVAL;
		return -1;
	}
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		CPU_SET_S(cpu, size, set);
	return 0;
}

int main(int argc, char **argv)
{
	const uint32_t count = argc > 1 ? quota_cpus(argv[1]) : usable_cpus();

	if (count == NO_QUOTA)
		puts("none");
	else
		printf("%u\n", count);
	return 0;
}
