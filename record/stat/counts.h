/*
 * What stat has counted, over one or more runs. A *spot* is where counters count: a CPU, a thread,
 * or the command. Spots are gathered into *columns*, as the aggregation asks, and there is a *row*
 * for each column, cgroup and event.
 */
#pragma once

#include "bpf/count.h"
#include "record/stat/stat.h"
#include "replay/topology.h"

/* A running mean and variance, by Welford's method. */
struct mean {
	double runs, value, squares;
};

/* The standard error of the mean. */
double mean_error(const struct mean *mean);
double mean_error_percent(const struct mean *mean);

struct scaled_count {
	double value; /* scaled where it was multiplexed */
	uint64_t enabled_ns, running_ns;
};

struct stat_row {
	struct scaled_count now; /* of the current run or interval */
	struct scaled_count all; /* of all the earlier intervals */
	bool counted;		 /* by any counter, in any run */
	struct mean values, enabled, running;
};

struct counted_spot {
	int cpu;    /* or -1 */
	pid_t tid;  /* or -1 */
	char *comm; /* or NULL */
	uint32_t column;
};

struct stat_column {
	char *label;
	VEC(int) cpus; /* of its spots */
};

struct counts {
	const struct stat_options *options;
	event_specs *events;
	cgroup_vec cgroups;	  /* empty: there is one, which has no name */
	struct meta host;	  /* its features, if the aggregation or a recording needs them */
	struct topology topology; /* of that */
	bool is_of_this_machine;

	VEC(struct counted_spot) spots;
	struct table spots_by_key;
	VEC(struct stat_column) columns;
	VEC(struct stat_row) rows;
	VEC(struct count) totals; /* by spot, then event: as the kernel counted, since the start */
	VEC(bool) unsupported;	  /* by event, as are these */
	VEC(bool) paused;
	u32_vec shown_as; /* the event whose rows it is added to */
	struct mean elapsed_ns;
	u64_vec runs_ns;
};

struct row_id {
	uint32_t cgroup, event, column;
};

static inline uint32_t counts_cgroups(const struct counts *counts)
{
	return (uint32_t)MAX(counts->cgroups.count, 1);
}

static inline struct stat_row *counts_row(const struct counts *counts, struct row_id id)
{
	return &counts->rows.items[((size_t)id.column * counts_cgroups(counts) + id.cgroup) *
					   counts->events->count +
				   id.event];
}

/* Settles which events share rows, once `unsupported` is known. Spots come after that. */
void counts_lay_out(struct counts *counts);
/* The index of this spot, which is added if it is new. `comm` may be NULL. */
uint32_t counts_spot(struct counts *counts, int cpu, pid_t tid, const char *comm);
/* On how many of the column's spots an event counts. */
uint32_t counts_spread(const struct counts *counts, struct row_id id);
void counts_credit(struct counts *counts, uint32_t spot, uint32_t cgroup, uint32_t event,
		   struct count gained);
/* Moves each row's current figures into its means. */
void counts_end_run(struct counts *counts, uint64_t elapsed_ns);
/* Empties the means, for the next interval. */
void counts_forget(struct counts *counts);
/* After that: makes one run of all the intervals. */
void counts_sum_intervals(struct counts *counts, uint64_t elapsed_ns);
void counts_destroy(struct counts *counts);
