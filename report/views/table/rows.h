/* One histogram's headings and rows as text, with their graphs. The crew writes them. */
#pragma once

#include "report/views/table/table.h"

struct table_column {
	struct table_field field;
	const char *heading;
	int width;
	bool is_fixed; /* by -w */
};

struct rows {
	const struct table_options *options;
	const struct replay_options *reading;
	const struct histogram *histogram;
	VEC(struct table_column) columns;
	VEC(struct row_writer) writers; /* by worker */
	u32_vec page_starts;
};

/* Again each time that the histogram has been filled. */
void rows_print(struct rows *rows, struct out *out);
void rows_destroy(struct rows *rows);

/* Fills `columns`, with the widths that the entries need. */
void rows_plan_columns(struct rows *rows);
/* The cell of a figure. There are `figures` for each of the histogram's events. */
void rows_print_figures(const struct rows *rows, const struct figures *figures,
			const struct table_column *column, struct out *out);
/* Sets up one thread's graph. */
void rows_prepare_graph(const struct rows *rows, struct graph *graph, struct out *out);

/* order.c: as the layout asks, if it does. */
void rows_order(struct histogram *histogram, const struct table_layout *layout);
/* hierarchy.c: in the place of rows_print(). */
void hierarchy_print(struct rows *rows, struct out *out);

static inline uint64_t figure_value(const struct figures *figures, enum table_figure figure)
{
	switch (figure) {
	case TABLE_CHILDREN:
		return figures->with_children;
	case TABLE_KERNEL:
		return figures->in_kernel;
	case TABLE_USER:
		return figures->self.period - figures->in_kernel;
	default:
		return figure == TABLE_SAMPLES ? figures->self.samples : figures->self.period;
	}
}

/* What was selected for this key, if that makes its column say the same in every row; or NULL. */
const char *rows_constant(const struct rows *rows, const struct sort_key *key);

static inline struct key_value entry_value(const struct histogram *histogram, uint32_t index)
{
	const struct entry *entry = &histogram->entries.items[index];

	return (struct key_value){&histogram->profile->tasks.items[entry->task],
				  &histogram->profile->places.items[entry->place],
				  histogram->sources ? &histogram->sources[entry->place] : NULL,
				  &entry_figures(histogram, index, 0)->self};
}
