/*
 * Coverage: how much of what an event measures on the target its kept and filtered samples stand
 * for. The target's activity passes a series of gates, and each takes its share of what reaches it:
 *
 *     the counters follow the task -> the event has a counter -> it isn't throttled
 *         -> the mode is sampled -> a period ends -> the sample reaches the buffer
 *
 * For waits it is their threads' wall time that passes, and only two gates: the kernel tells of the
 * switches, and the wait reaches the buffer.
 *
 * So the coverage and the shares of the causes add up to 1. A figure that is unknown is NaN.
 */
#pragma once

#include <math.h>

#include "format/ledger.h"

/* The kernel sets no clock's timer shorter than this. */
#define SHORTEST_TIMER_NS 10000

enum cause {
	CAUSE_SETUID,	   /* the kernel stopped measuring a task at its exec */
	CAUSE_UNFOLLOWED,  /* the counters never reached a process */
	CAUSE_OTHER_CORES, /* the target ran on a kind of core that no event samples */
	CAUSE_MULTIPLEXED,
	CAUSE_THROTTLED,
	CAUSE_EXCLUDED,
	CAUSE_SHORT_LIVED, /* tasks ended in the middle of a period */
	CAUSE_UNACCOUNTED,
	CAUSE_BUFFER,
	CAUSE_KERNEL,
	COVERAGE_CAUSES,

	/* These cast doubt on a profile without taking a share of it. */
	CAUSE_UNDECIDED = COVERAGE_CAUSES,
	CAUSE_UNWINDING,
	CAUSE_WITHOUT_BPF, /* waits lack their wakeups, and some their stacks */
	CAUSE_SIDE_BAND,
	CAUSE_EMPTY,
	CAUSE_INCOMPLETE,
	CAUSE_COUNT,
};

struct coverage {
	double covered;
	double shares[COVERAGE_CAUSES];
	double weight; /* on a hybrid machine, the part of the target's time on its kind of core */
	uint64_t throttled_ns;
	bool has_throttled_ns;
};

struct coverage coverage_of(const struct ledger *ledger, const struct event *event);

/* Clocks and cycles stand for the target's CPU time in all modes; others, for what they count. */
bool attr_measures_time(const struct perf_event_attr *attr);
/* The period that a clock's timer really has. */
uint64_t attr_clock_period_ns(const struct perf_event_attr *attr);

/*
 * The time that the kernel takes to unwind a stack is part of the next period, so deep stacks get
 * more samples. This is a tenth of a period; or UINT64_MAX if the event doesn't measure time.
 */
uint64_t attr_tolerable_walk_ns(const struct perf_event_attr *attr);

/* Does a mode that the event leaves out count against it? `flags` are its coverage record's. */
static inline bool attr_lacks_a_mode(const struct perf_event_attr *attr, uint32_t flags)
{
	return flags & COVERAGE_KERNEL_WANTED ||
	       (attr_measures_time(attr) && (attr->exclude_kernel || attr->exclude_user));
}

/* Such as a member of a :S group, which is read in its leader's samples. It has no coverage.
 */
static inline bool ledger_only_counts(const struct ledger *ledger, const struct event *event)
{
	return !event->attr.is.sample_period && !ledger->accounts.items[event->index].kept;
}
