/* One histogram's headings and rows as text, with their graphs. The crew writes them. */
#pragma once

#include "report/views/table/table.h"

struct rows {
	const struct table_options *options;
	const struct replay_options *reading;
	const struct histogram *histogram;
	VEC(struct column) columns;
	VEC(struct row_writer) writers; /* by worker */
	u32_vec page_starts;
};

/* Again each time that the histogram has been filled. */
void rows_print(struct rows *rows, struct out *out);
void rows_destroy(struct rows *rows);

/* What was selected for this key, if that makes its column say the same in every row; or NULL. */
const char *rows_constant(const struct rows *rows, const struct sort_key *key);

static inline struct key_value entry_value(const struct histogram *histogram, uint32_t index)
{
	const struct entry *entry = &histogram->entries.items[index];

	return (struct key_value){&histogram->profile->tasks.items[entry->task],
				  &histogram->profile->places.items[entry->place],
				  histogram->sources ? &histogram->sources[entry->place] : NULL};
}

/* A separator within a name becomes a dot, so that the line still splits into its columns. */
void rows_hide_separator(struct out *cell, const char *separator);
