/* Lays out an unwind table, from its rows in order. Equal rules and neighbours are stored once. */
#pragma once

#include "base/table.h"
#include "record/sample/stacks/table_compiler.h"

#define ROWS_PER_CELL 2

struct rule_id {
	uint32_t index;
};

struct table_builder {
	unwind_table cells; /* until the end, a row has its rule's index in `rules` */
	struct table_head head;
	uint32_t rows, last_rule;
	VEC(struct table_rule) rules;
	struct table by_hash;
	uint64_t seed; /* so that no file can choose rules that collide */
	size_t most_cells;
};

/* No row will start after `last_offset`. */
void table_builder_begin(struct table_builder *builder, uint32_t last_offset, size_t likely_rows,
			 size_t most_cells);
struct rule_id table_builder_rule(struct table_builder *builder, struct table_rule rule);

static inline bool table_builder_is_full(const struct table_builder *builder)
{
	return builder->cells.count + builder->rules.count > builder->most_cells;
}

static inline struct table_row *table_builder_row(const struct table_builder *builder, uint32_t row)
{
	return &builder->cells.items[builder->head.first_row_cell + row / ROWS_PER_CELL]
			.rows[row % ROWS_PER_CELL];
}

/* The first is at offset 0, and each later one further on. */
static inline void table_builder_add(struct table_builder *builder, uint32_t offset,
				     struct rule_id rule)
{
	if (rule.index == builder->last_rule || table_builder_is_full(builder))
		return;
	if (builder->rows % ROWS_PER_CELL == 0)
		vec_push(&builder->cells, (union table_cell){.index = {}});
	*table_builder_row(builder, builder->rows++) = (struct table_row){offset, rule.index};
	builder->last_rule = rule.index;
}

/* Ends the builder. If it is full, the table leaves everything to the recorder. */
unwind_table table_builder_finish(struct table_builder *builder);
