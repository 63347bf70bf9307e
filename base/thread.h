/* Starting and awaiting a thread. */
#pragma once

#include <pthread.h>

#include "base/clock.h"
#include "base/cpus.h"

#define HELPER_THREAD_NAME "perfsift-helper"

/* One of the recorder's, under a name by which a filter can leave it out. Returns 0 or an errno. */
static inline int thread_start_helper(pthread_t *thread, void *(*work)(void *), void *argument)
{
	const int errnum = pthread_create(thread, NULL, work, argument);

	if (!errnum)
		pthread_setname_np(*thread, HELPER_THREAD_NAME);
	return errnum;
}

/*
 * False if there is no second CPU, or no thread to be had. The thread is kept off the caller's CPU:
 * in a virtual machine the scheduler shuns idle CPUs, and would have the two take turns on one.
 */
static inline bool thread_start_beside(pthread_t *thread, void *(*work)(void *), void *argument)
{
	const struct affinity usual = affinity_get(), others = affinity_elsewhere(&usual);
	pthread_attr_t attributes;

	if (!affinity_count(&others) || pthread_attr_init(&attributes))
		return false;
	pthread_attr_setaffinity_np(&attributes, sizeof(others.cpus), others.cpus);

	bool started = pthread_create(thread, &attributes, work, argument) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

/* False if it is still running then. */
static inline bool thread_join_within(pthread_t thread, uint64_t timeout_ns)
{
	const uint64_t until_ns = clock_ns(CLOCK_REALTIME) + timeout_ns;
	const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};

	return pthread_timedjoin_np(thread, NULL, &until) == 0;
}
