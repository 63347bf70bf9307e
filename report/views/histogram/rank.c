/* The order of the rows: stable sorts by one key after another, the least significant first. */
#include "base/cleanup.h"
#include "base/sort.h"
#include "report/views/histogram/histogram.h"

enum rank_key {
	BY_ADDRESS,
	BY_FUNCTION,
	BY_BINARY,
	BY_COMM,
	BY_SELF,
	BY_SECOND_COLUMN,
	BY_OVERHEAD,
	BY_TIME,
	RANK_KEYS,
};

COMPARISON(alphabetically, const struct name *)
{
	return strcmp((*a)->raw, (*b)->raw);
}

/* By a name's id, its place in the alphabet, from 1. */
static uint32_t *rank_names(const struct names *names)
{
	scoped(memory) VEC(const struct name *) sorted = {};
	uint32_t *ranks = xcalloc(names->all.count, sizeof(*ranks));

	vec_each(name, &names->all)
		vec_push(&sorted, *name);
	vec_sort(&sorted, alphabetically);
	for (uint32_t i = 0; i < sorted.count; i++)
		ranks[sorted.items[i]->id] = i + 1;
	return ranks;
}

static uint64_t key_of(const struct histogram *histogram, const uint32_t *ranks,
		       const struct entry *entry, enum rank_key key)
{
	const struct task *task = &histogram->profile->tasks.items[entry->task];
	const struct place *place = &histogram->profile->places.items[entry->place];

	switch (key) {
	case BY_ADDRESS:
		return place->address;
	case BY_FUNCTION:
		return place->function ? ranks[place->function->id]
				       : histogram->profile->names->all.count + 1;
	case BY_BINARY:
		return place->binary ? ranks[place->binary->short_name->id] : 0;
	case BY_COMM:
		return task->comm ? ranks[task->comm->id] : 0;
	case BY_SELF:
		return histogram->children ? ~entry_self(histogram, entry, 0)->period : 0;
	case BY_SECOND_COLUMN:
		return histogram->columns.count > 1
			       ? ~entry_self(histogram, entry, 1)[histogram->children].period
			       : 0;
	case BY_OVERHEAD:
		return ~entry_period(histogram, entry);
	default:
		return task->time;
	}
}

void histogram_rank(struct histogram *histogram)
{
	size_t count = histogram->rows.count;
	scoped(memory) uint32_t *ranks = rank_names(histogram->profile->names);
	scoped(memory) struct keyed *order = xcalloc(2 * count, sizeof(*order));
	scoped(memory) uint64_t *keys = xcalloc(histogram->entries.count, sizeof(*keys));

	for (size_t i = 0; i < count; i++)
		order[i].index = (uint32_t)(histogram->rows.items[i] - histogram->entries.items);
	for (enum rank_key key = 0; key < RANK_KEYS; key++) {
		bool varies = false;

		for (size_t i = 0; i < histogram->entries.count; i++) {
			keys[i] = key_of(histogram, ranks, &histogram->entries.items[i], key);
			varies |= keys[i] != keys[0];
		}
		for (size_t i = 0; varies && i < count; i++)
			order[i].key = keys[order[i].index];
		keyed_sort(order, order + count, varies ? count : 0);
	}
	for (size_t i = 0; i < count; i++)
		histogram->rows.items[i] = &histogram->entries.items[order[i].index];
}
