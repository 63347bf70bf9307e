#include "report/profile/labels.h"

#include <math.h>

#include "base/cleanup.h"

void labelled_stacks_open(struct labelled_stacks *stacks, const struct profile *profile,
			  const struct selection *selection)
{
	const struct name *truncated = names_intern(profile->names, TRUNCATED_LABEL);
	uint32_t *by_place = xcalloc(profile->places.count, sizeof(*by_place));

	for (uint32_t i = 0; i < profile->places.count; i++)
		by_place[i] = site_label(profile_site(profile, i), profile->names)->id;
	*stacks =
		(struct labelled_stacks){profile, selection, names_sort(profile->names), by_place};
	for (uint32_t i = 0; i < profile->places.count; i++)
		by_place[i] = stacks->alphabet.ranks[by_place[i]];
	stacks->truncated = stacks->alphabet.ranks[truncated->id];
}

int labelled_stack_compare(const struct labelled_stack *a, const struct labelled_stack *b)
{
	for (uint32_t i = 0; i < MIN(a->depth, b->depth); i++)
		if (a->labels[i] != b->labels[i])
			return COMPARE(a->labels[i], b->labels[i]);
	return COMPARE(a->depth, b->depth);
}

COMPARISON(by_labels, struct labelled_stack)
{
	return labelled_stack_compare(a, b);
}

uint32_t stack_set_intern(struct stack_set *set, const u32_vec *labels)
{
	const size_t size = labels->count * sizeof(*labels->items);
	const uint64_t hash = hash_bytes(labels->items, size);
	struct table_walk walk;

	for (uint32_t i = table_first(&set->by_hash, hash, &walk); i != TABLE_NONE;
	     i = table_next(&set->by_hash, &walk))
		if (set->all.items[i].depth == labels->count &&
		    memcmp(set->all.items[i].labels, labels->items, size) == 0)
			return i;
	table_add(&set->by_hash, hash, (uint32_t)set->all.count);
	vec_push(&set->all, (struct labelled_stack){
				    memcpy(arena_alloc(&set->arena, size), labels->items, size),
				    (uint32_t)labels->count});
	return (uint32_t)set->all.count - 1;
}

void stack_set_destroy(struct stack_set *set)
{
	vec_free(&set->all);
	table_destroy(&set->by_hash);
	arena_destroy(&set->arena);
}

void labelled_stacks_fill(struct labelled_stacks *stacks, uint32_t event)
{
	const struct profile *profile = stacks->profile;
	scoped(memory) u32_vec places = {};
	scoped(memory) u32_vec labels = {};

	stack_set_destroy(&stacks->set);
	stacks->total = (struct tally){};
	vec_each(sheet, &profile->sheets) {
		const struct buckets buckets = sheet_buckets(profile, sheet, event);

		vec_each(bucket, &buckets) {
			const struct site *own = profile_site(profile, bucket->own);

			if (stacks->selection->by_place &&
			    !selection_has_place(stacks->selection, own->binary, own->function))
				continue;
			labels.count = 0;
			vec_push(&labels,
				 stacks->alphabet
					 .ranks[profile->tasks.items[bucket->task].comm->id]);
			if (bucket->truncated)
				vec_push(&labels, stacks->truncated);
			bucket_read(sheet, bucket, &places);
			vec_each(place, &places)
				vec_push(&labels, stacks->by_place[*place]);

			const uint32_t index = stack_set_intern(&stacks->set, &labels);

			tally_add(&stacks->set.all.items[index].tally, bucket->tally);
			tally_add(&stacks->total, bucket->tally);
		}
	}
	vec_sort(&stacks->set.all, by_labels);
}

struct label_sums {
	struct tally self, with_callees;
	const struct labelled_stack *last_stack;
};

static void weigh_gap(struct shares *widest, const struct labelled_stacks *stacks, uint32_t label,
		      struct tally tally)
{
	const struct shares shares = {label_name(stacks, label),
				      percent_of(tally.samples, stacks->total.samples),
				      percent_of(tally.period, stacks->total.period)};

	if (fabs(shares.of_samples - shares.of_period) >
	    fabs(widest->of_samples - widest->of_period))
		*widest = shares;
}

struct shares labelled_stacks_widest_gap(const struct labelled_stacks *stacks)
{
	const size_t count = stacks->total.period ? stacks->alphabet.sorted.count : 0;
	scoped(memory) struct label_sums *sums = xcalloc(count, sizeof(*sums));
	struct shares widest = {};

	for (size_t i = 0; count && i < stacks->set.all.count; i++) {
		const struct labelled_stack *stack = &stacks->set.all.items[i];

		tally_add(&sums[stack->labels[stack->depth - 1]].self, stack->tally);
		for (uint32_t at = 0; at < stack->depth; at++) {
			struct label_sums *sum = &sums[stack->labels[at]];

			if (sum->last_stack != stack)
				tally_add(&sum->with_callees, stack->tally);
			sum->last_stack = stack;
		}
	}
	for (uint32_t label = 0; label < count; label++)
		weigh_gap(&widest, stacks, label, sums[label].self);
	for (uint32_t label = 0; label < count; label++)
		weigh_gap(&widest, stacks, label, sums[label].with_callees);
	return widest;
}

void labelled_stacks_destroy(struct labelled_stacks *stacks)
{
	stack_set_destroy(&stacks->set);
	alphabet_destroy(&stacks->alphabet);
	free(stacks->by_place);
}
