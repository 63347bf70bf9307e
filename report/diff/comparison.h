/*
 * A comparison is the table of one event: rows that all the sides share, and a column for each
 * side, which is judged against the baseline's. Its orders are by content, so none depends on the
 * workers.
 */
#pragma once

#include "report/diff/kinship.h"
#include "report/diff/noise.h"

#define NO_EVENT UINT32_MAX
/* With fewer, a recording tells too little for a gate. */
#define FEWEST_RUN_SAMPLES 100
/* A recording whose total is off from its side's usual one by this factor did other work. */
#define ODD_RUN_RATIO 2

/* What the keys see of a place. The rest is NULL. */
struct row_place {
	const struct name *binary, *function;
	struct source_labels source;
	bool is_kernel;
	/* By -d and -S. The others are not shown, but they too tell of the drift. */
	bool is_chosen;
};

struct diff_row {
	struct row_place place;
	struct task task;
};

struct side {
	struct side_evidence evidence;
	struct judgement judgement;  /* empty for the baseline, and if either lacks samples */
	struct tally whole;	     /* what the shares are of */
	struct tally all;	     /* what a cost is a share of */
	struct side_evidence chosen; /* the totals of the chosen rows, without the rows */
	struct time_change chosen_change;
	uint64_t nameless_period; /* of the chosen */
};

struct event_comparison {
	const struct profile_event *event; /* of the first run that has it */
	const char *filter;		   /* of that; or NULL */
	u32_vec events;			   /* by run: the index in its profile, or NO_EVENT */
	VEC(struct diff_row) rows;
	VEC(struct side) sides;
	u32_vec shown; /* rows, in order */
};

typedef VEC(struct event_comparison) comparison_vec;

/* Everything that the views are made from. */
struct diff {
	const struct diff_options *options;
	struct runs runs;
	struct kinship kinship;
	const struct name *unknown_line; /* the label of code with no line and no function */
	comparison_vec comparisons;
	struct table met_binaries, met_functions; /* the ids of the names in -d and -S that match */
};

/* One side of one event, against the baseline. */
struct diff_column {
	const struct event_comparison *comparison;
	size_t side;
};

/* The first that can be judged, or else the first. Its comparison is NULL if there is none. */
struct diff_column diff_first_column(const struct diff *diff);

/* events.c: a comparison, still empty, for each event that has samples. */
void comparisons_plan(comparison_vec *comparisons, const struct runs *runs);
/* A recording's samples of the comparison's event. */
struct tally comparison_run_total(const struct event_comparison *comparison,
				  const struct runs *runs, size_t run);
/* Those of the side's middle recording, by period. */
struct tally comparison_usual_total(const struct event_comparison *comparison,
				    const struct runs *runs, size_t side);
/* rows.c: its rows, and the evidence of each side. */
void comparison_fill(struct event_comparison *comparison, struct diff *diff);
/* Judges each side, and ranks the rows. */
void comparison_judge(struct event_comparison *comparison, const struct diff_options *options,
		      double risk);
void comparison_destroy(struct event_comparison *comparison);

/* The figures of one row on one side. What is unknown is NaN. */
struct row_reading {
	struct tally tally; /* of all its recordings */
	double share, time; /* in percent; and the period of a mean recording */
	double delta, ratio;
	struct time_change change;
	double cost; /* the time that `change` stands for, in percent of the baseline's */
};

struct row_reading comparison_read(const struct event_comparison *comparison, uint32_t row,
				   size_t side);
/* As the key prints it in a table. */
void row_print_key(const struct diff_row *row, const struct sort_key *key, struct out *out);
void row_print_key_json(const struct diff_row *row, const struct sort_key *key, struct json *json);

static inline bool is_judged(const struct event_comparison *comparison, size_t side)
{
	return side && comparison->sides.items[0].evidence.runs &&
	       comparison->sides.items[side].evidence.runs;
}

/* The period of a side's mean recording. */
static inline double mean_period(const struct side *side, uint64_t period)
{
	return side->evidence.runs ? (double)period / side->evidence.runs : NAN;
}
