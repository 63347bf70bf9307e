#include "base/id_set.h"

#include <stdlib.h>

#define FIRST_SLOTS 256
#define REHASHED_TOGETHER 32
/* Below this, growing in larger steps saves more time than it costs memory. */
#define MANY_SLOTS (256 * KIB)

static void place(struct id_set *set, uint64_t hash, uint32_t id)
{
	uint32_t at = (uint32_t)hash & set->mask;

	while (set->slots[at])
		at = (at + 1) & set->mask;
	set->slots[at] = ((uint32_t)(hash >> 32) & ~set->mask) | (id + 1);
}

static void grow(struct id_set *set, id_hasher *hasher, const void *owner)
{
	const uint64_t size =
		set->slots ? (set->mask + UINT64_C(1)) * (set->mask < MANY_SLOTS / 2 ? 4 : 2)
			   : FIRST_SLOTS;

	if (size > BIT(31))
		out_of_memory();
	free(set->slots);
	set->slots = xcalloc(size, sizeof(*set->slots));
	set->mask = (uint32_t)size - 1;
	for (uint32_t first = 0; first < set->count; first += REHASHED_TOGETHER) {
		const uint32_t count = MIN(REHASHED_TOGETHER, set->count - first);
		uint64_t hashes[REHASHED_TOGETHER];

		for (uint32_t i = 0; i < count; i++) {
			hashes[i] = hasher(owner, first + i);
			__builtin_prefetch(&set->slots[hashes[i] & set->mask]);
		}
		for (uint32_t i = 0; i < count; i++)
			place(set, hashes[i], first + i);
	}
}

uint32_t id_set_add(struct id_set *set, uint64_t hash, id_hasher *hasher, const void *owner)
{
	if (unlikely(set->count >= set->mask / 8 * 5))
		grow(set, hasher, owner);
	place(set, hash, set->count);
	return set->count++;
}

struct id_set id_set_copy(const struct id_set *set)
{
	const size_t slots = (size_t)set->mask + 1;
	struct id_set copy = *set;

	if (set->slots)
		copy.slots = memcpy(xreallocarray(NULL, slots, sizeof(*set->slots)), set->slots,
				    slots * sizeof(*set->slots));
	return copy;
}

void id_set_destroy(struct id_set *set)
{
	free(set->slots);
	*set = (struct id_set){};
}
