/* The overhead table of `report`: a profile's samples added up by the sort keys. */
#pragma once

#include "report/views/histogram/graph.h"
#include "report/views/histogram/keys.h"

struct histogram_options {
	sort_key_vec keys;
	struct graph_options graph;
	bool children, group, no_group, relative;
	bool show_samples, show_period;
	double percent_limit;
	const char *separator; /* NULL: aligned columns */
};

/* One row. */
struct entry {
	uint32_t task, place; /* the latest task, and the first place, that it stands for */
	uint32_t tallies;     /* where its own are: for each column, self and then with children */
	bool has_graph;
	const struct bucket *last_bucket;
	chain_vec chains;
};

/* The rows of one event, or of a group of them side by side. */
struct histogram {
	const struct histogram_options *options;
	struct profile *profile;
	const struct selection *selection;
	u32_vec columns; /* events */
	bool children, has_graph;
	struct tally *totals; /* by column: what the percentages are of */
	VEC(struct entry) entries;
	VEC(struct tally) tallies;
	VEC(struct entry *) rows; /* those that are shown, in order */
};

/* Fill in the options, the profile, the selection and the columns first. */
void histogram_build(struct histogram *histogram);
/* rank.c: sorts the rows. */
void histogram_rank(struct histogram *histogram);
void histogram_destroy(struct histogram *histogram);

static inline struct tally *entry_self(const struct histogram *histogram, const struct entry *entry,
				       size_t column)
{
	return &histogram->tallies.items[entry->tallies + 2 * column];
}

static inline struct tally *entry_with_children(const struct histogram *histogram,
						const struct entry *entry, size_t column)
{
	return entry_self(histogram, entry, column) + 1;
}

/* What the entry is ranked by. */
static inline uint64_t entry_period(const struct histogram *histogram, const struct entry *entry)
{
	return entry_self(histogram, entry, 0)[histogram->children].period;
}

/* Every event's table. */
void histogram_print(struct profile *profile, const struct sessions *sessions,
		     const struct histogram_options *options, bool as_json, struct out *out);
