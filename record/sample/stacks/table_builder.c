#include "record/sample/stacks/table_builder.h"

#include "base/clock.h"

#define INDEX_ENTRIES_PER_CELL 4

static uint32_t spans_before(uint32_t offset)
{
	return (uint32_t)((offset + BIT(TABLE_SPAN_BITS) - 1) >> TABLE_SPAN_BITS);
}

void table_builder_begin(struct table_builder *builder, uint32_t last_offset, size_t likely_rows,
			 size_t most_cells)
{
	const uint32_t spans = spans_before(last_offset);

	*builder = (struct table_builder){.head = {spans, 2 + spans / INDEX_ENTRIES_PER_CELL},
					  .last_rule = TABLE_NONE,
					  .seed = clock_ns(CLOCK_MONOTONIC),
					  .most_cells = MIN(most_cells, INT32_MAX)};
	if (builder->head.first_row_cell > builder->most_cells) {
		builder->most_cells = 0;
		return;
	}
	vec_reserve(&builder->cells, MIN(builder->head.first_row_cell + likely_rows / ROWS_PER_CELL,
					 builder->most_cells));
	vec_extend(&builder->cells, builder->head.first_row_cell);
}

struct rule_id table_builder_rule(struct table_builder *builder, struct table_rule rule)
{
	const uint64_t hash =
		hash_mix(hash_mix(builder->seed, (uint64_t)(uint32_t)rule.cfa_offset << 32 |
							 (uint32_t)rule.fp_offset),
			 (uint64_t)(uint32_t)rule.ra_offset << 32 |
				 (uint32_t)rule.cfa_addend << 16 | rule.flags);
	struct table_walk walk;

	for (uint32_t i = table_first(&builder->by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&builder->by_hash, &walk)) {
		const struct table_rule *known = &builder->rules.items[i];

		if (known->cfa_offset == rule.cfa_offset && known->fp_offset == rule.fp_offset &&
		    known->ra_offset == rule.ra_offset && known->cfa_addend == rule.cfa_addend &&
		    known->flags == rule.flags)
			return (struct rule_id){i};
	}
	table_add(&builder->by_hash, hash, (uint32_t)builder->rules.count);
	vec_push(&builder->rules, rule);
	return (struct rule_id){(uint32_t)builder->rules.count - 1};
}

static uint32_t *index_entry(union table_cell *cells, uint32_t span)
{
	return &cells[1 + span / INDEX_ENTRIES_PER_CELL].index[span % INDEX_ENTRIES_PER_CELL];
}

static void link_rows(struct table_builder *builder)
{
	union table_cell *cells = builder->cells.items;
	const uint32_t first_rule_cell = (uint32_t)builder->cells.count, rows = builder->rows;

	cells[0].head = builder->head;
	/* Each row claims the first span that starts at or after it, and the last claim stands. */
	for (uint32_t i = 0; i < rows; i++) {
		struct table_row *row = table_builder_row(builder, i);

		row->rule_cell += first_rule_cell;
		*index_entry(cells, spans_before(row->offset)) = i;
	}
	for (uint32_t span = 0, row = 0; span <= builder->head.spans; span++) {
		row = MAX(row, *index_entry(cells, span));
		*index_entry(cells, span) = row;
	}
	vec_each(rule, &builder->rules)
		vec_push(&builder->cells, (union table_cell){.rule = *rule});
}

static unwind_table take_cells(struct table_builder *builder)
{
	vec_free(&builder->rules);
	table_destroy(&builder->by_hash);
	return builder->cells;
}

unwind_table table_builder_finish(struct table_builder *builder)
{
	if (!table_builder_is_full(builder)) {
		link_rows(builder);
		return take_cells(builder);
	}
	free(take_cells(builder).items);
	return table_of_one_rule((struct table_rule){});
}

unwind_table table_of_one_rule(struct table_rule rule)
{
	struct table_builder builder;

	table_builder_begin(&builder, 0, 1, SIZE_MAX);
	table_builder_add(&builder, 0, table_builder_rule(&builder, rule));
	link_rows(&builder);
	return take_cells(&builder);
}
