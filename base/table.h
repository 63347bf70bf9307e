/*
 * The one hash table. It maps a 64-bit key to a 32-bit value, usually an index into a vector.
 *
 * An integer is its own key: use table_get and table_put. Anything larger is filed under its
 * hash, which several values may share: walk them with table_first and table_next, compare the
 * real thing, and table_add what was not there.
 */
#pragma once

#include <string.h>

#include "base/alloc.h"

#define TABLE_NONE UINT32_MAX

struct table_slot {
	uint64_t key;
	uint32_t value_plus_one; /* 0: the slot is empty */
} PACKED;

struct table {
	struct table_slot *slots;
	size_t mask, count;
};

struct table_walk {
	uint64_t key;
	size_t at;
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	/* Spread first, or small pairs such as (0, 1) and (1, 0) would collide. */
	hash = (hash * UINT64_C(0xbf58476d1ce4e5b9) + word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const void *data, size_t size);

static inline size_t table_home(const struct table *table, uint64_t key)
{
	return hash_mix(key >> 29, key) & table->mask;
}

static inline uint32_t table_next(const struct table *table, struct table_walk *walk)
{
	for (;;) {
		const struct table_slot *slot = &table->slots[walk->at];

		walk->at = (walk->at + 1) & table->mask;
		if (!slot->value_plus_one || slot->key == walk->key)
			return slot->value_plus_one - 1;
	}
}

static inline uint32_t table_first(const struct table *table, uint64_t key, struct table_walk *walk)
{
	*walk = (struct table_walk){key, table_home(table, key)};
	return table->slots ? table_next(table, walk) : TABLE_NONE;
}

static inline uint32_t table_get(const struct table *table, uint64_t key)
{
	struct table_walk walk;

	return table_first(table, key, &walk);
}

MUST_USE bool table_try_add(struct table *table, uint64_t key, uint32_t value);
/* Replaces the key's value, or adds it. */
MUST_USE bool table_try_put(struct table *table, uint64_t key, uint32_t value);
void table_remove(struct table *table, uint64_t key);
void table_destroy(struct table *table);

static inline void table_add(struct table *table, uint64_t key, uint32_t value)
{
	if (!table_try_add(table, key, value))
		out_of_memory();
}

static inline void table_put(struct table *table, uint64_t key, uint32_t value)
{
	if (!table_try_put(table, key, value))
		out_of_memory();
}
