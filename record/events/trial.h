/*
 * Trying events out before they are counted. The kernel refuses an event without saying for which
 * of its settings, so we try it without each combination of those that we can do without, the
 * cheapest first, and give up only what it takes. What the user asked for is never among those.
 */
#pragma once

#include "base/remarks.h"
#include "record/events/open.h"

/* What an event can do without, from the least to the most missed. Precision under :P is dearer. */
enum concession {
	CONCEDE_PMU_IN_CONFIG = 1 << 0, /* Arm's drivers take it since Linux 6.6 */
	CONCEDE_EXCLUDE_GUEST = 1 << 1,
	CONCEDE_BRANCH_INDEX = 1 << 2,
	CONCEDE_BUILD_ID = 1 << 3,
	CONCEDE_KSYMBOL = 1 << 4,
	CONCEDE_LOST_COUNT = 1 << 5,
};

struct event_trial {
	event_specs *specs;
	struct counter_site site;
	const struct remarks *remarks; /* told of each fallback, if they are verbose */
	bool to_cpu_clock;	       /* may cycles become cpu-clock? */

	/* What some event had to give up. */
	unsigned int concessions;
	bool used_cpu_clock, left_out_kernel;

	/* The latest group stays open, its leader first, for its members to be tried in. */
	VEC(int) group_fds;
	uint32_t leader;
	struct counter_site group_site;
};

/*
 * Changes an event as little as it takes to open. Call it for each in turn. A `skipped` event is
 * tried outside its group. The error has the kernel's errnum, unless only the group is at fault.
 */
MUST_USE struct sift_error *event_trial_negotiate(struct event_trial *trial, uint32_t index);
void event_trial_destroy(struct event_trial *trial);
