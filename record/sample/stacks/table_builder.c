#include "record/sample/stacks/table_builder.h"

#include "base/clock.h"

#define INDEX_ENTRIES_PER_CELL 4
#define ROWS_PER_CELL 2

void table_builder_begin(struct table_builder *builder, uint32_t last_offset, size_t most_cells)
{
	const uint32_t spans =
		(uint32_t)(align_up(last_offset, BIT(TABLE_SPAN_BITS)) >> TABLE_SPAN_BITS);

	*builder = (struct table_builder){.head = {spans, 2 + spans / INDEX_ENTRIES_PER_CELL},
					  .last_rule = TABLE_NONE,
					  .seed = clock_ns(CLOCK_MONOTONIC),
					  .most_cells = MIN(most_cells, INT32_MAX)};
	builder->is_full = builder->head.first_row_cell > builder->most_cells;
	if (!builder->is_full)
		vec_extend(&builder->cells, builder->head.first_row_cell);
}

static uint32_t index_of(struct table_builder *builder, struct table_rule rule)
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
			return i;
	}
	table_add(&builder->by_hash, hash, (uint32_t)builder->rules.count);
	vec_push(&builder->rules, rule);
	return (uint32_t)builder->rules.count - 1;
}

static struct table_row *row_at(const struct table_builder *builder, uint32_t row)
{
	return &builder->cells.items[builder->head.first_row_cell + row / ROWS_PER_CELL]
			.rows[row % ROWS_PER_CELL];
}

void table_builder_add(struct table_builder *builder, uint32_t offset, struct table_rule rule)
{
	if (builder->is_full)
		return;

	const uint32_t index = index_of(builder, rule);

	if (index == builder->last_rule)
		return;
	if (builder->rows % ROWS_PER_CELL == 0)
		vec_push(&builder->cells, (union table_cell){.index = {}});
	*row_at(builder, builder->rows++) = (struct table_row){offset, index};
	builder->last_rule = index;
	builder->is_full = builder->cells.count + builder->rules.count > builder->most_cells;
}

static void link_rows(struct table_builder *builder)
{
	union table_cell *index = &builder->cells.items[1];
	const uint32_t first_rule_cell = (uint32_t)builder->cells.count, rows = builder->rows;

	builder->cells.items[0].head = builder->head;
	for (uint32_t row = 0, span = 0; row < rows; row++) {
		const uint64_t end = row + 1 < rows ? row_at(builder, row + 1)->offset : UINT64_MAX;

		row_at(builder, row)->rule_cell += first_rule_cell;
		for (; (uint64_t)span << TABLE_SPAN_BITS < end && span <= builder->head.spans;
		     span++)
			index[span / INDEX_ENTRIES_PER_CELL].index[span % INDEX_ENTRIES_PER_CELL] =
				row;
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
	if (!builder->is_full) {
		link_rows(builder);
		return take_cells(builder);
	}
	free(take_cells(builder).items);
	return table_of_one_rule((struct table_rule){});
}

unwind_table table_of_one_rule(struct table_rule rule)
{
	struct table_builder builder;

	table_builder_begin(&builder, 0, SIZE_MAX);
	table_builder_add(&builder, 0, rule);
	link_rows(&builder);
	return take_cells(&builder);
}
