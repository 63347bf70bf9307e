#include "report/profile/distinct.h"

#include "base/cleanup.h"
#include "base/sort.h"

#define STACKS_PER_STEP 4096

struct hashing {
	const struct distinct_stacks *stacks;
	uint64_t *hashes;
};

static void hash_stacks(void *context, size_t step, uint32_t worker)
{
	const struct hashing *hashing = context;
	const size_t end = MIN((step + 1) * STACKS_PER_STEP, hashing->stacks->all.count);
	scoped(memory) u32_vec places = {};

	(void)worker;
	for (size_t i = step * STACKS_PER_STEP; i < end; i++) {
		const struct distinct_stack *stack = &hashing->stacks->all.items[i];

		bucket_read(stack->sheet, stack->bucket, &places);
		hashing->hashes[i] =
			hash_mix(hash_bytes(places.items, places.count * sizeof(*places.items)),
				 stack->bucket->task);
	}
}

static bool same_stack(const struct distinct_stack *a, const struct distinct_stack *b,
		       u32_vec *a_places, u32_vec *b_places)
{
	if (a->bucket->task != b->bucket->task || a->bucket->truncated != b->bucket->truncated ||
	    bucket_depth(a->bucket) != bucket_depth(b->bucket))
		return false;
	bucket_read(a->sheet, a->bucket, a_places);
	bucket_read(b->sheet, b->bucket, b_places);
	return memcmp(a_places->items, b_places->items, a_places->count * sizeof(uint32_t)) == 0;
}

static void merge_equal(struct distinct_stacks *stacks, const uint64_t *hashes)
{
	struct distinct_stack *all = stacks->all.items;
	scoped(table) struct table known = {};
	scoped(memory) u32_vec one = {};
	scoped(memory) u32_vec other = {};
	uint32_t kept = 0;

	for (size_t i = 0; i < stacks->all.count; i++) {
		struct table_walk walk;
		uint32_t found = table_first(&known, hashes[i], &walk);

		while (found != TABLE_NONE && !same_stack(&all[found], &all[i], &one, &other))
			found = table_next(&known, &walk);
		if (found == TABLE_NONE) {
			table_add(&known, hashes[i], kept);
			all[kept++] = all[i];
		} else {
			tally_add(&all[found].tally, all[i].tally);
		}
	}
	stacks->all.count = kept;
}

static void order_by_first_sight(struct distinct_stacks *stacks)
{
	const size_t count = stacks->all.count;
	scoped(memory) struct keyed *order = xcalloc(2 * count, sizeof(*order));
	scoped(memory) struct distinct_stack *unordered = stacks->all.items;

	for (uint32_t i = 0; i < count; i++)
		order[i] = (struct keyed){unordered[i].bucket->first_seen, i};
	keyed_sort(order, order + count, count);
	stacks->all.items = xreallocarray(NULL, stacks->all.capacity = count, sizeof(*unordered));
	for (size_t i = 0; i < count; i++)
		stacks->all.items[i] = unordered[order[i].index];
}

void distinct_stacks_find(struct distinct_stacks *stacks, const struct profile *profile,
			  const struct selection *selection)
{
	vec_each(sheet, &profile->sheets) {
		vec_each(bucket, &sheet->buckets) {
			const struct site *own = profile_site(profile, bucket->own);

			if (!selection->by_place ||
			    selection_has_place(selection, own->binary, own->function))
				vec_push(&stacks->all,
					 (struct distinct_stack){sheet, bucket, bucket->tally});
		}
	}
	order_by_first_sight(stacks);

	scoped(memory) uint64_t *hashes = xcalloc(stacks->all.count, sizeof(*hashes));

	crew_each(profile->crew, (stacks->all.count + STACKS_PER_STEP - 1) / STACKS_PER_STEP,
		  hash_stacks, &(struct hashing){stacks, hashes});
	merge_equal(stacks, hashes);
}

void distinct_stacks_destroy(struct distinct_stacks *stacks)
{
	vec_free(&stacks->all);
}
