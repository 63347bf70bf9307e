/* A thread that is meant to run beside its creator. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/*
 * False if there is no second CPU, or no thread to be had. The thread is kept off the caller's CPU:
 * in a virtual machine the scheduler shuns idle CPUs, and would have the two take turns on one.
 */
static inline bool thread_start_beside(pthread_t *thread, void *(*work)(void *), void *argument)
{
	pthread_attr_t attributes;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return pthread_create(thread, NULL, work, argument) == 0;
	CPU_CLR(sched_getcpu(), &cpus);
	if (!CPU_COUNT(&cpus) || pthread_attr_init(&attributes))
		return false;
	pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);

	bool started = pthread_create(thread, &attributes, work, argument) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}
