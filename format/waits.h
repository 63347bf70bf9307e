/*
 * A *wait* is a stretch in which a thread was off its CPU for one reason. It is a sample of the
 * event offcpu-time: the period is its length, the time its end, and the call chain where the
 * thread stood. Short waits at one stack come as a *sum*, and one that is under way when a file
 * ends comes in *pieces*. Who ended a wait is a sample of offcpu-waker, just before it.
 *
 * Both events keep the rest in their weights, as docs/format.md has it.
 */
#pragma once

#include "format/sample.h"

#define WAITS_EVENT "offcpu-time"
#define WAKERS_EVENT "offcpu-waker"
#define LONG_WAITS_EVENT "offcpu-trigger"

/* perf gives its sums of waits times from here on, so that they come last. */
#define PERF_SUMS_TIME (UINT64_MAX << 32)

/* Recordings hold these numbers. */
enum thread_state {
	STATE_RUNNING = 0,
	STATE_RUNNABLE = 1,
	STATE_BLOCKED = 2, /* on what, is not known */
	STATE_SLEEP = 3,
	STATE_LOCK = 4,
	STATE_DISK = 5,
	STATE_NETWORK = 6,
	STATE_PIPE = 7,
	STATE_POLL = 8,
	STATE_FAULT = 9,
	STATE_CHILD = 10,
	STATE_STOPPED = 11,
	STATE_IDLE = 12, /* a kernel thread without work */
	STATE_OTHER = 13,
	STATE_UNEXPLAINED = 14, /* never that of a sample */
	THREAD_STATES,
};

struct thread_state_kind {
	const char *key;   /* in a filter, a column and JSON */
	const char *label; /* as a frame */
};

extern const struct thread_state_kind thread_state_kinds[THREAD_STATES];

enum wait_flags {
	WAIT_IS_SUM = 1 << 0,
	WAIT_BEGAN_EARLIER = 1 << 1,
	WAIT_GOES_ON = 1 << 2,
	WAIT_HAS_WAKER = 1 << 3,
	WAKER_IS_INTERRUPT = 1 << 4,
};

/* Of any of the three events, as we write them. perf's offcpu-time has no weights. */
static inline bool attr_is_of_waits(const struct perf_event_attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_BPF_OUTPUT) &&
	       (attr->sample_type & (PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_RAW)) ==
		       PERF_SAMPLE_WEIGHT_STRUCT;
}

/* A state from a later release is at least a block. */
static inline enum thread_state wait_state(const struct sample *wait)
{
	return wait->weight2 && wait->weight2 < STATE_UNEXPLAINED ? (enum thread_state)wait->weight2
								  : STATE_BLOCKED;
}

/* A sum lies at one moment, that of its last wait. */
static inline uint64_t wait_start(const struct sample *wait)
{
	return wait->weight3 & WAIT_IS_SUM ? wait->time : excess(wait->time, wait->period);
}

/* What a filter's `period` is. Of a sum, that is the length of the mean wait in it. */
static inline uint64_t sample_single_period(const struct sample *sample)
{
	return unlikely(sample->weight3 & WAIT_IS_SUM) && sample->weight && sample->decoded_for &&
			       attr_is_of_waits(sample->decoded_for)
		       ? sample->period / sample->weight
		       : sample->period;
}

static inline uint64_t thread_times_wall_ns(const struct thread_times *times)
{
	return times->running_ns + times->runnable_ns + times->blocked_ns + times->unexplained_ns;
}

static inline void thread_times_add(struct thread_times *sum, const struct thread_times *part)
{
	sum->running_ns += part->running_ns;
	sum->runnable_ns += part->runnable_ns;
	sum->blocked_ns += part->blocked_ns;
	sum->unexplained_ns += part->unexplained_ns;
}
