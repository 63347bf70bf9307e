/*
 * Finds items that are numbered from 0 as they come, by their hash. It is what `struct table` would
 * do in a third of the memory, which counts for the millions of items in a profile: a slot is the
 * id plus 1, and in the bits that this leaves free, some of the hash.
 */
#pragma once

#include "base/table.h"

struct id_set {
	uint32_t *slots;
	uint32_t mask, count;
};

struct id_walk {
	uint32_t at, tag;
};

/* The candidates for a hash, until TABLE_NONE. The caller compares the real thing. */
static inline uint32_t id_set_next(const struct id_set *set, struct id_walk *walk)
{
	for (;;) {
		uint32_t slot = set->slots[walk->at];

		walk->at = (walk->at + 1) & set->mask;
		if (!slot)
			return TABLE_NONE;
		if ((slot & ~set->mask) == walk->tag)
			return (slot & set->mask) - 1;
	}
}

static inline uint32_t id_set_first(const struct id_set *set, uint64_t hash, struct id_walk *walk)
{
	*walk = (struct id_walk){(uint32_t)hash & set->mask, (uint32_t)(hash >> 32) & ~set->mask};
	return likely(set->slots) ? id_set_next(set, walk) : TABLE_NONE;
}

static inline void id_set_prefetch(const struct id_set *set, uint64_t hash)
{
	if (likely(set->slots))
		__builtin_prefetch(&set->slots[hash & set->mask]);
}

/* The likeliest item for a hash, found without a branch, to prefetch it; 0 if none is likely.
 * The set must not be empty. */
static inline uint32_t id_set_guess(const struct id_set *set, uint64_t hash)
{
	const uint32_t tag = (uint32_t)(hash >> 32) & ~set->mask;
	const uint32_t home = set->slots[hash & set->mask],
		       next = set->slots[(hash + 1) & set->mask];
	const uint32_t slot = (home & ~set->mask) == tag   ? home
			      : (next & ~set->mask) == tag ? next
							   : 0;

	return (slot & set->mask) - (slot != 0);
}

/* Gives the hash of an earlier item again, when the set grows. */
typedef uint64_t id_hasher(const void *owner, uint32_t id);

/* Returns the new item's id, which is how many there were. */
uint32_t id_set_add(struct id_set *set, uint64_t hash, id_hasher *hasher, const void *owner);
struct id_set id_set_copy(const struct id_set *set);
void id_set_destroy(struct id_set *set);
