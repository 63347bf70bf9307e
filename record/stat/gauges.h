/* The counters of one run, of whatever kind, and what each read the last time. */
#pragma once

#include "record/stat/presence.h"
#include "record/stat/shared.h"
#include "record/stat/tools.h"

struct gauge {
	uint32_t spot, cgroup, event;
	/* The event says which of these it is. */
	const struct counter *counter;
	struct shared_gauge shared;
	struct tool_subject subject;
	struct count before;
};

/* The sum of one thread's gauges, where their own enabled time says nothing. See presence.h. */
struct confined {
	struct count now, before;
	pid_t tid; /* 0: there are none */
};

struct gauges {
	const struct stat_options *options;
	struct counts *counts;
	const struct target *target;
	struct counters plain;
	struct shared shared;
	VEC(struct gauge) all;
	struct presence presence;
	VEC(struct confined) confined; /* by spot, then event */
};

/* Finds which events this machine has, and lays `counts` out. Once, before the first run. */
MUST_USE struct sift_error *gauges_prepare(struct stat_options *options, struct counts *counts,
					   const struct target *target);
MUST_USE struct sift_error *gauges_open(struct gauges *gauges, struct stat_options *options,
					struct counts *counts, const struct target *target);
MUST_USE struct sift_error *gauges_start(struct gauges *gauges);
/* Adds what was counted since the start, or the last time, to the rows. */
MUST_USE struct sift_error *gauges_collect(struct gauges *gauges);
void gauges_destroy(struct gauges *gauges);
