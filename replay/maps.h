/*
 * An address space: a persistent treap of maps that don't overlap. A fork shares the whole tree,
 * and a change copies only its path, so neither many maps nor many forks cost more than log n each.
 * One thread shares, changes and destroys. Any other may search a share that it has been given.
 */
#pragma once

#include "symbols/binary.h"

struct map {
	uint64_t start, end;
	uint64_t base;		     /* an address minus this is the offset in the binary */
	const struct binary *binary; /* NULL: the process's own JIT code */
	bool is_code;
};

struct map_node;

struct maps {
	struct map_node *root;
	uint64_t version; /* its owner's: no two states of any spaces that differ have the same */
};

/* What it overlaps is cut back, or removed. */
void maps_insert(struct maps *maps, const struct map *map);
void maps_remove(struct maps *maps, uint64_t start, uint64_t end);
/* Lasts until the next change. NULL if nothing is mapped there. */
const struct map *maps_find(const struct maps *maps, uint64_t address);
/* `around` becomes that map; or, with false, the range of the gap that the address is in. */
bool maps_find_around(const struct maps *maps, uint64_t address, struct map *around);
struct maps maps_share(const struct maps *maps);
void maps_destroy(struct maps *maps);
