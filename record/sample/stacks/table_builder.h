/* Lays out an unwind table, from its rows in order. Equal rules and neighbours are stored once. */
#pragma once

#include "base/table.h"
#include "record/sample/stacks/table_compiler.h"

struct table_builder {
	unwind_table cells; /* until the end, a row has its rule's index in `rules` */
	struct table_head head;
	uint32_t rows, last_rule;
	VEC(struct table_rule) rules;
	struct table by_hash;
	uint64_t seed; /* so that no file can choose rules that collide */
	size_t most_cells;
	bool is_full;
};

/* No row will start after `last_offset`. */
void table_builder_begin(struct table_builder *builder, uint32_t last_offset, size_t most_cells);
/* The first is at offset 0, and each later one further on. */
void table_builder_add(struct table_builder *builder, uint32_t offset, struct table_rule rule);
/* Ends the builder. If it is full, the table leaves everything to the recorder. */
unwind_table table_builder_finish(struct table_builder *builder);
