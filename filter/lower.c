/* From a tree to a forward-only decision table. */
#include "filter/tree.h"

struct exits {
	uint16_t if_true, if_false;
};

static struct exits swapped(struct exits exits)
{
	return (struct exits){exits.if_false, exits.if_true};
}

static void emit(struct filter *filter, uint32_t field, struct filter_step range,
		 struct exits exits)
{
	range.field = field;
	range.if_true = exits.if_true;
	range.if_false = exits.if_false;
	filter->fields |= FIELD_BIT(field);
	vec_push(&filter->steps, range);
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

static void lower_comparison(struct filter *filter, const struct node *node, struct exits exits)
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
	filter->sample_type |= term->sample_type;
	if (term->kind != TERM_COMM) {
		emit(filter, term->field, range, exits);
		return;
	}
	emit(filter, FIELD_COMM_HEAD, range,
	     (struct exits){(uint16_t)(filter->steps.count + 1), exits.if_false});
	emit(filter, FIELD_COMM_TAIL, within(term, node->value[1], node->value[1]), exits);
}

static void lower(struct filter *filter, const struct node *node, struct exits exits)
{
	if (node->negated)
		exits = swapped(exits);
	if (node->kind == NODE_COMPARISON)
		lower_comparison(filter, node, exits);
	for (const struct node *part = node->first; part; part = part->next) {
		uint16_t after = (uint16_t)(filter->steps.count + part->steps);
		struct exits inner = exits;

		if (part->next && node->kind == NODE_ALL)
			inner.if_true = after;
		else if (part->next)
			inner.if_false = after;
		lower(filter, part, inner);
	}
}

void lower_clause(struct filter *filter, const struct node *clause, bool is_last)
{
	struct exits exits = {
		is_last ? VERDICT_KEEP : (uint16_t)(filter->steps.count + clause->steps),
		(uint16_t)(VERDICT_DROP + filter->clauses.count),
	};

	vec_push(&filter->clauses, xstrndup(clause->start, (size_t)(clause->end - clause->start)));
	lower(filter, clause, exits);
}
