/* The counters of one run, plain and shared, and what each read the last time. */
#pragma once

#include "record/stat/presence.h"
#include "record/stat/shared.h"

struct gauge {
	struct place place;
	const struct counter *counter; /* NULL: a shared one, on `cpu` */
	uint32_t cpu;
	struct count before;
};

/* The sum of an event's gauges, where their own enabled time says nothing. See presence.h. */
struct confined {
	struct count now, before;
};

struct gauges {
	const struct stat_options *options;
	struct counts *counts;
	struct counters plain;
	struct shared shared;
	VEC(struct gauge) all;
	struct presence presence;
	VEC(struct confined) confined; /* by event */
};

/* Finds which events this machine has, and sizes `counts`. Once, before the first run. */
MUST_USE struct sift_error *gauges_prepare(struct stat_options *options, struct counts *counts);
MUST_USE struct sift_error *gauges_open(struct gauges *gauges, struct stat_options *options,
					struct counts *counts);
MUST_USE struct sift_error *gauges_start(struct gauges *gauges);
/* Adds what was counted since the start, or the last time, to the rows. */
MUST_USE struct sift_error *gauges_collect(struct gauges *gauges);
void gauges_destroy(struct gauges *gauges);
