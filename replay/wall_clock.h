/*
 * The wall clock. A recording's anchor turns the times of its records into nanoseconds since the
 * epoch, and the local time zone turns those into what a person reads and types.
 */
#pragma once

#include "symbols/origin.h"

/* Both keep the order of any two times. An anchor of zeros changes nothing. */
static inline uint64_t anchor_to_wall(const struct clock_anchor *anchor, uint64_t own_ns)
{
	return own_ns < anchor->own_ns ? excess(anchor->wall_ns, anchor->own_ns - own_ns)
				       : anchor->wall_ns + MIN(own_ns - anchor->own_ns,
							       UINT64_MAX - anchor->wall_ns);
}

static inline uint64_t anchor_to_own(const struct clock_anchor *anchor, uint64_t wall_ns)
{
	return anchor_to_wall(
		&(struct clock_anchor){.wall_ns = anchor->own_ns, .own_ns = anchor->wall_ns},
		wall_ns);
}

/* "2026-12-29" and "17:28:00.250" */
struct wall_text {
	char date[16], time[24];
};

/* With 0 to 9 decimals. */
struct wall_text wall_text(uint64_t wall_ns, int decimals);

/* How to get a recording that has an anchor. */
#define ANCHOR_ADVICE "Record with perfsift, or with 'perf record -k mono'"
