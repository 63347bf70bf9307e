/* From a tree to a forward-only decision table. */
#include "filter/tree.h"

struct exits {
	uint16_t if_true, if_false;
};

static struct exits swapped(struct exits exits)
{
	return (struct exits){exits.if_false, exits.if_true};
}

/* One clause, on its way into one of the filter's tables. */
struct lowering {
	struct filter *filter;
	bool is_late;
	filter_steps *steps;
	uint32_t *fields;
};

static void emit(const struct lowering *lowering, uint32_t field, struct filter_step range,
		 struct exits exits)
{
	range.field = field;
	range.if_true = exits.if_true;
	range.if_false = exits.if_false;
	*lowering->fields |= field < FIELD_COUNT ? FIELD_BIT(field) : 0;
	vec_push(lowering->steps, range);
}

/* Is the term within low..high? Either may be beyond what the term can hold. */
static struct filter_step within(const struct term *term, uint64_t low, uint64_t high)
{
	uint64_t largest = UINT64_MAX >> (64 - term->width);

	if (low > largest)
		return (struct filter_step){.mask = 0, .low = 1, .span = 0};
	return (struct filter_step){.mask = largest << term->shift,
				    .low = low << term->shift,
				    .span = (MIN(high, largest) - low) << term->shift};
}

static void lower_number(const struct lowering *lowering, const struct node *node,
			 struct exits exits)
{
	const struct term *term = node->term;
	uint64_t value = node->value[0];
	struct filter_step range;

	switch (node->comparison) {
	case COMPARE_EQUAL:
	case COMPARE_NOT_EQUAL:
		range = within(term, value, value);
		break;
	case COMPARE_AT_MOST:
	case COMPARE_GREATER:
		range = within(term, 0, value);
		break;
	case COMPARE_AT_LEAST:
	case COMPARE_LESS:
		range = within(term, value, UINT64_MAX);
		break;
	default:
		range = within(term, 0, 0);
		range.mask &= value << term->shift;
	}
	if (node->comparison == COMPARE_NOT_EQUAL || node->comparison >= COMPARE_LESS)
		exits = swapped(exits);
	emit(lowering, term->field, range, exits);
}

/* One that the table can compare has a pattern too, for the note if it matches nothing. */
static void lower_name(const struct lowering *lowering, const struct node *node, struct exits exits)
{
	struct filter *filter = lowering->filter;
	const uint32_t field = FIELD_COUNT + (uint32_t)filter->patterns.count;
	char *value = pattern_value_of(node->name);

	vec_push(&filter->patterns,
		 (struct pattern){.term = node->term,
				  .text = xstrdup(node->written),
				  .value = value,
				  .is_glob = node->comparison == COMPARE_GLOB,
				  .is_late = lowering->is_late,
				  .meant = spelling_meant_by(node->term, value)});
	filter->late_kinds |= lowering->is_late ? KIND_BIT(node->term->kind) : 0;
	if (node->comparison == COMPARE_NOT_EQUAL)
		exits = swapped(exits);
	if (node->is_late) {
		emit(lowering, field, (struct filter_step){.mask = 1, .low = 1}, exits);
		return;
	}
	emit(lowering, FIELD_COMM_HEAD,
	     (struct filter_step){.mask = node->mask[0], .low = node->value[0]},
	     (struct exits){(uint16_t)(lowering->steps->count + 1), exits.if_false});
	emit(lowering, FIELD_COMM_TAIL,
	     (struct filter_step){.mask = node->mask[1], .low = node->value[1]}, exits);
}

static void note_term(struct filter *filter, const struct term *term)
{
	filter->sample_type |= term->sample_type;
	vec_each(known, &filter->terms)
		if (*known == term)
			return;
	vec_push(&filter->terms, term);
}

static void lower(const struct lowering *lowering, const struct node *node, struct exits exits)
{
	if (node->negated)
		exits = swapped(exits);
	if (node->kind == NODE_COMPARISON) {
		note_term(lowering->filter, node->term);
		(node->name ? lower_name : lower_number)(lowering, node, exits);
	}
	for (const struct node *part = node->first; part; part = part->next) {
		uint16_t after = (uint16_t)(lowering->steps->count + part->steps);
		struct exits inner = exits;

		if (part->next && node->kind == NODE_ALL)
			inner.if_true = after;
		else if (part->next)
			inner.if_false = after;
		lower(lowering, part, inner);
	}
}

void lower_clause(struct filter *filter, const struct node *clause)
{
	const struct lowering lowering =
		clause->is_late
			? (struct lowering){filter, true, &filter->late_steps, &filter->late_fields}
			: (struct lowering){filter, false, &filter->steps, &filter->fields};
	const struct exits exits = {(uint16_t)(lowering.steps->count + clause->steps),
				    (uint16_t)(VERDICT_DROP + filter->clauses.count)};

	vec_push(&filter->clauses, xstrndup(clause->start, (size_t)(clause->end - clause->start)));
	vec_push(&filter->is_late, clause->is_late);
	lower(&lowering, clause, exits);
}

/* A sample that passes a table's last clause is kept. */
static void close_table(const filter_steps *steps)
{
	vec_each(step, steps) {
		step->if_true = step->if_true == steps->count ? VERDICT_KEEP : step->if_true;
		step->if_false = step->if_false == steps->count ? VERDICT_KEEP : step->if_false;
	}
}

void lower_finish(struct filter *filter)
{
	close_table(&filter->steps);
	close_table(&filter->late_steps);
}
