#include "base/table.h"

#include <stdlib.h>

uint64_t hash_bytes(const void *data, size_t size)
{
	const uint8_t *at = data;
	uint64_t hash = size, tail = 0;

	for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), at += sizeof(uint64_t))
		hash = hash_mix(hash, *(const unaligned_u64 *)at);
	while (size)
		tail = tail << 8 | at[--size];
	return hash_mix(hash, tail);
}

static void place(struct table *table, struct table_slot slot)
{
	size_t at = table_home(table, slot.key);

	while (table->slots[at].value_plus_one)
		at = (at + 1) & table->mask;
	table->slots[at] = slot;
	table->count++;
}

static bool grow(struct table *table)
{
	size_t size = table->slots ? (table->mask + 1) * 2 : 16;
	struct table grown = {calloc(size, sizeof(*grown.slots)), size - 1, 0};

	if (!prefer_huge_pages(grown.slots, size * sizeof(*grown.slots)))
		return false;
	for (size_t i = 0; table->slots && i <= table->mask; i++)
		if (table->slots[i].value_plus_one)
			place(&grown, table->slots[i]);
	free(table->slots);
	*table = grown;
	return true;
}

bool table_try_add(struct table *table, uint64_t key, uint32_t value)
{
	if ((!table->slots || table->count * 8 >= table->mask * 5) && !grow(table))
		return false;
	place(table, (struct table_slot){key, value + 1});
	return true;
}

static struct table_slot *find(const struct table *table, uint64_t key)
{
	struct table_walk walk;

	if (table_first(table, key, &walk) == TABLE_NONE)
		return NULL;
	return &table->slots[(walk.at - 1) & table->mask];
}

bool table_try_put(struct table *table, uint64_t key, uint32_t value)
{
	struct table_slot *slot = find(table, key);

	if (!slot)
		return table_try_add(table, key, value);
	slot->value_plus_one = value + 1;
	return true;
}

void table_remove(struct table *table, uint64_t key)
{
	struct table_slot *found = find(table, key);

	if (!found)
		return;
	found->value_plus_one = 0;
	table->count--;
	/* Whatever had to step over this slot must be placed again. */
	for (size_t at = (size_t)(found - table->slots + 1) & table->mask;
	     table->slots[at].value_plus_one; at = (at + 1) & table->mask) {
		struct table_slot moved = table->slots[at];

		table->slots[at].value_plus_one = 0;
		table->count--;
		place(table, moved);
	}
}

void table_destroy(struct table *table)
{
	free(table->slots);
	*table = (struct table){};
}
