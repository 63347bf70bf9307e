/* What stat prints: a row for each cgroup, event and (with -A) CPU, over one or more runs. */
#pragma once

#include "record/stat/stat.h"

/* A running mean and variance, by Welford's method. */
struct mean {
	double runs, value, squares;
};

void mean_add(struct mean *mean, double value);
/* The standard error of the mean. */
double mean_error(const struct mean *mean);
double mean_error_percent(const struct mean *mean);

struct row {
	double value; /* of the current run or interval, scaled where it was multiplexed */
	uint64_t enabled_ns, running_ns;
	bool counted; /* by any counter, in any run */
	struct mean values, enabled, running;
};

struct counts {
	event_specs *events;
	const struct target *target;
	uint32_t cgroups, columns;
	VEC(struct row) rows;
	VEC(bool) unsupported; /* by event */
	u32_vec shown_as;      /* by event: the one whose rows it is added to */
	struct mean elapsed_ns;
};

struct place {
	uint32_t cgroup, event, column;
};

static inline struct row *counts_row(const struct counts *counts, struct place place)
{
	return &counts->rows.items[(place.cgroup * counts->events->count + place.event) *
					   counts->columns +
				   place.column];
}

/* Makes the rows, once `unsupported` is known. */
void counts_lay_out(struct counts *counts, bool per_cpu);
/* Moves each row's current figures into its means. */
void counts_end_run(struct counts *counts, uint64_t elapsed_ns);
/* Empties the means, for the next interval. */
void counts_forget(struct counts *counts);
void counts_destroy(struct counts *counts);
