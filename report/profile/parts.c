#include "report/profile/parts.h"

#include "base/cleanup.h"

static void add_to_part(struct part *part, const struct bucket *bucket)
{
	if (!part->count++ || bucket->first_seen < part->first_seen)
		part->first_seen = bucket->first_seen;
	tally_add(&part->tally, bucket->tally);
}

struct part part_of_chains(const chain_vec *chains)
{
	struct part all = {.chains = chains->items};

	vec_each(chain, chains)
		add_to_part(&all, chain->bucket);
	return all;
}

uint32_t splitter_place(const struct splitter *splitter, const struct chain *chain, uint32_t depth)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no part is empty */
	const struct bucket *bucket = chain->bucket;
	const uint32_t at = chain->start + depth, whole = bucket_depth(bucket);

	if (at >= whole)
		return TABLE_NONE;

	const uint32_t place =
		bucket->stack.depth
			? stacks_place(&splitter->profile->sheets.items[chain->sheet].stacks,
				       bucket->stack, splitter->from_callers ? at : whole - 1 - at)
			: bucket->own;

	return splitter->stand_ins ? splitter->stand_ins[place] : place;
}

struct part splitter_split(struct splitter *splitter, const struct part *whole, part_vec *parts)
{
	const struct profile *profile = splitter->profile;
	scoped(memory) struct chain *sorted = xreallocarray(NULL, whole->count, sizeof(*sorted));
	scoped(memory) uint32_t *homes = xreallocarray(NULL, whole->count, sizeof(*homes));
	uint32_t *slots = splitter->slots ?: xcalloc(profile->places.count, sizeof(*slots));
	struct chain *next = whole->chains;

	splitter->slots = slots;
	vec_push(parts, (struct part){.depth = whole->depth});
	for (size_t i = 0; i < whole->count; i++) {
		part_fetch_ahead(profile, whole, i);

		uint32_t place = splitter_place(splitter, &whole->chains[i], whole->depth);

		if (place != TABLE_NONE && !slots[place]) {
			slots[place] = (uint32_t)parts->count;
			vec_push(parts, (struct part){.depth = whole->depth + 1,
						      .place = &profile->places.items[place]});
		}
		homes[i] = place == TABLE_NONE ? 0 : slots[place];
		add_to_part(&parts->items[homes[i]], whole->chains[i].bucket);
		sorted[i] = whole->chains[i];
	}
	vec_each(part, parts) {
		part->chains = next;
		next += part->count;
		part->count = 0;
	}
	for (size_t i = 0; i < whole->count; i++)
		parts->items[homes[i]].chains[parts->items[homes[i]].count++] = sorted[i];

	struct part ended = parts->items[0];

	parts->items[0] = parts->items[--parts->count];
	vec_each(part, parts)
		slots[part->place - profile->places.items] = 0;
	return ended;
}

void splitter_destroy(struct splitter *splitter)
{
	free(take(splitter->slots));
}

/* No sample is in two parts, so this order is total even where two binaries are named alike. */
COMPARISON(by_weight, struct part)
{
	return COMPARE(b->tally.period, a->tally.period)
		?: (a->place ? place_compare(a->place, b->place) : 0)
		?: COMPARE(a->first_seen, b->first_seen);
}

void parts_keep_heavy(part_vec *parts, uint64_t least)
{
	size_t kept = 0;

	vec_each(part, parts)
		if (part->tally.period >= least)
			parts->items[kept++] = *part;
	parts->count = kept;
	vec_sort(parts, by_weight);
}
