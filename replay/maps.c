#include "replay/maps.h"

#include <sys/auxv.h>

struct map_node {
	struct map map;
	struct map_node *left, *right;
	uint32_t references, priority;
};

/* Every function here takes over the references that it is given, and returns owned ones. */

static struct map_node *share(struct map_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void release(struct map_node *node)
{
	if (!node || --node->references)
		return;
	release(node->left);
	release(node->right);
	free(node);
}

static struct map_node *writable(struct map_node *node)
{
	if (node->references == 1)
		return node;

	struct map_node *copy = xnew(struct map_node);

	*copy = (struct map_node){node->map, share(node->left), share(node->right), 1,
				  node->priority};
	node->references--;
	return copy;
}

/* Into the maps that start below `address`, and the rest. */
static void split_at(struct map_node *node, uint64_t address, struct map_node **low,
		     struct map_node **high)
{
	while (node) {
		node = writable(node);
		if (node->map.start < address) {
			*low = node;
			low = &node->right;
			node = node->right;
		} else {
			*high = node;
			high = &node->left;
			node = node->left;
		}
	}
	*low = *high = NULL;
}

static struct map_node *join(struct map_node *low, struct map_node *high)
{
	if (!low || !high)
		return low ?: high;
	if (low->priority > high->priority) {
		low = writable(low);
		low->right = join(low->right, high);
		return low;
	}
	high = writable(high);
	high->left = join(low, high->left);
	return high;
}

static struct map_node *leaf(const struct map *map)
{
	struct map_node *node = xnew(struct map_node);
	/* An address that differs from run to run, so that no file can choose the tree's shape. */
	uint64_t secret = getauxval(AT_RANDOM);

	*node = (struct map_node){*map, NULL, NULL, 1,
				  (uint32_t)hash_mix(hash_mix(secret, map->start), secret)};
	return node;
}

/* Makes sure that no map reaches across `address`. */
static void cut_at(struct maps *maps, uint64_t address)
{
	const struct map *across = maps_find(maps, address);
	struct map_node *low, *middle, *high;

	if (!across || across->start == address)
		return;

	struct map head = *across, tail = *across;

	head.end = tail.start = address;
	split_at(maps->root, head.start, &low, &high);
	split_at(high, address, &middle, &high);
	release(middle);
	maps->root = join(join(low, leaf(&head)), join(leaf(&tail), high));
}

static void replace(struct maps *maps, uint64_t start, uint64_t end, const struct map *map)
{
	struct map_node *low, *middle, *high;

	if (start >= end)
		return;
	cut_at(maps, start);
	cut_at(maps, end);
	split_at(maps->root, start, &low, &high);
	split_at(high, end, &middle, &high);
	release(middle);
	maps->root = join(join(low, map ? leaf(map) : NULL), high);
}

void maps_insert(struct maps *maps, const struct map *map)
{
	replace(maps, map->start, map->end, map);
}

void maps_remove(struct maps *maps, uint64_t start, uint64_t end)
{
	replace(maps, start, end, NULL);
}

const struct map *maps_find(const struct maps *maps, uint64_t address)
{
	const struct map_node *node = maps->root;

	while (node && (address < node->map.start || address >= node->map.end))
		node = address < node->map.start ? node->left : node->right;
	return node ? &node->map : NULL;
}

bool maps_find_around(const struct maps *maps, uint64_t address, struct map *around)
{
	*around = (struct map){.end = UINT64_MAX};
	for (const struct map_node *node = maps->root; node;) {
		if (address < node->map.start) {
			around->end = node->map.start;
			node = node->left;
		} else if (address >= node->map.end) {
			around->start = node->map.end;
			node = node->right;
		} else {
			*around = node->map;
			return true;
		}
	}
	return false;
}

struct maps maps_share(const struct maps *maps)
{
	return (struct maps){share(maps->root), maps->version};
}

void maps_destroy(struct maps *maps)
{
	release(maps->root);
	maps->root = NULL;
}
