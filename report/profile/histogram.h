/*
 * A projection of a profile: its buckets added up by some keys, into ranked rows, each with the
 * stacks that its call graph is drawn from.
 */
#pragma once

#include "report/profile/profile.h"

/* What of a place a key looks at. */
enum place_aspect {
	ASPECT_BINARY = 1 << 0,
	ASPECT_FUNCTION = 1 << 1,
	ASPECT_LINE = 1 << 2,
	ASPECT_FILE = 1 << 3,
	ASPECT_INSTRUCTION = 1 << 4,
};

/* Neither its samples count, nor has its code rows. */
enum hidden_mode {
	HIDE_NOTHING,
	HIDE_KERNEL,
	HIDE_USER,
};

struct histogram_plan {
	unsigned int details, aspects; /* that tell rows apart */
	const struct selection *selection;
	const bool *tasks;	 /* by task: those whose samples count. NULL: all */
	const char *only_binary; /* the short name of the one whose code has rows; or NULL */
	enum hidden_mode hidden;
	bool children, relative, splits_modes;
	double percent_limit;
	size_t max_rows; /* 0: no limit */
	bool has_graphs, from_callers;
	double graph_percent; /* the least share of a row that has a graph */
};

/* One row. */
struct entry {
	uint32_t task, place; /* its latest task, and any of its places */
	uint32_t visit;	      /* which bucket it was last met in */
	uint32_t graph;	      /* its index in `graphs` plus 1; or 0 */
};

/* Of one entry, in one column. */
struct figures {
	struct tally self;
	uint64_t with_children; /* period */
	uint64_t in_kernel;	/* of its own period, if the plan splits the modes */
};

/* A stack, from one of its frames on in the graph's order. */
struct chain {
	const struct bucket *bucket;
	uint32_t sheet, start;
};

typedef VEC(struct chain) chain_vec;

/* A place's line and file, as a table shows them. */
struct source_labels {
	const struct name *line, *file;
};

#define HIDDEN UINT32_MAX

struct place_memo {
	uint32_t shape; /* the first place that is the same to the keys; or HIDDEN */
	/* A shape's first entry is here, plus 1, and only its further ones are in a table. */
	uint32_t entry, row_task;
};

/* The rows of one event, or of a group of them side by side. It can be filled again for another. */
struct histogram {
	struct histogram_plan plan;
	const struct profile *profile;
	u32_vec columns;	  /* events */
	VEC(struct tally) totals; /* by column: what the percentages are of */
	VEC(struct entry) entries;
	VEC(struct figures) figures; /* by entry, then column */
	VEC(chain_vec) graphs;
	u32_vec rows; /* the entries that are shown, in order */

	struct source_labels *sources; /* by place, if a key looks at them */
	struct alphabet alphabet;
	struct place_memo *memos;
	u64_vec zoomed_out;  /* the places that only the plan hides, each with its shape below it */
	uint32_t *row_tasks; /* by task: the first that is the same to the keys */
};

void histogram_open(struct histogram *histogram, const struct profile *profile,
		    const struct histogram_plan *plan);
/* For a plan with the same aspects and selection. It costs a fraction of opening. */
void histogram_replan(struct histogram *histogram, const struct histogram_plan *plan);
/* Set the columns first. Graphs are of the first, if it has stacks. */
void histogram_fill(struct histogram *histogram);
/* rank.c: sorts the rows. */
void histogram_rank(struct histogram *histogram);
/* chains.c: fills the graphs. */
void histogram_gather_chains(struct histogram *histogram);
void histogram_destroy(struct histogram *histogram);

static inline struct figures *entry_figures(const struct histogram *histogram, uint32_t entry,
					    size_t column)
{
	return &histogram->figures.items[entry * histogram->columns.count + column];
}

/* What entries are ranked by. */
static inline uint64_t entry_period(const struct histogram *histogram, uint32_t entry,
				    size_t column)
{
	const struct figures *figures = entry_figures(histogram, entry, column);

	return histogram->plan.children ? figures->with_children : figures->self.period;
}

/* What the keys take for a place's address. */
static inline uint64_t histogram_address(const struct histogram *histogram,
					 const struct place *place)
{
	if (!place->site->function || histogram->plan.aspects & ASPECT_INSTRUCTION)
		return place->address;
	return histogram->profile->plan.merges_namesakes ? 0 : place->site->function_start;
}

static inline bool histogram_hides(const struct histogram *histogram, uint32_t place)
{
	return unlikely(histogram->plan.hidden) &&
	       profile_site(histogram->profile, place)->is_kernel ==
		       (histogram->plan.hidden == HIDE_KERNEL);
}

static inline bool histogram_counts(const struct histogram *histogram, const struct bucket *bucket)
{
	return (likely(!histogram->plan.tasks) || histogram->plan.tasks[bucket->task]) &&
	       !histogram_hides(histogram, bucket->own);
}
