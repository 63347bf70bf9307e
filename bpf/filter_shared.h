/* What the filter program and its user share. Pinned slots outlive a release: see the version. */
#pragma once

#include "filter/table.h"

/* "sift" and a number that changes with anything in this file, or in filter/table.h. */
#define FILTER_LAYOUT_VERSION 0x7369667400000001ULL

/* Known to the verifier, which removes the code that they rule out. */
struct filter_constants {
	__u32 fields, max_steps;
	__u32 counters_per_cpu;
	__u32 pinned;
};

struct filter_state {
	__u64 version;
	__u32 possible_fields, counters_per_cpu; /* of the program, for whoever claims its slot */
	__u32 in_use;				 /* stays set if a slot's user is killed */
	__u32 armed;
	__u32 fields;
	__u32 pid_namespace, cgroup_on_v1, reserved;
	/* In a slot: events with a smaller id are an earlier user's, and are only counted as stray.
	 */
	__u64 first_id, stray_runs;
	struct filter_step steps[FILTER_MAX_STEPS];
};

/* For one clause on one CPU. The period is written first and read last, so it never lags. */
struct filter_counter {
	__u64 count, period;
};
