/*
 * A projection of a profile for browsing: a tree of functions, whose nodes are split only when they
 * are looked into. Code without a name counts as its binary.
 */
#pragma once

#include "report/profile/parts.h"

struct call_node {
	struct part part;
	uint64_t id;	     /* of its path, by names, so it means the same in another profile */
	uint64_t own_period; /* of the chains that end here, once it is split */
	bool is_split;
	VEC(struct call_node) children; /* the heaviest first */
};

struct call_tree {
	struct splitter *splitter;
	chain_vec chains;
	struct call_node root;
};

/* What trees' splitters need: by place, the first with the same name and binary. To be freed. */
uint32_t *call_tree_stand_ins(const struct profile *profile);
/* The chains must be in the tree already. Several trees may share the splitter. */
void call_tree_plant(struct call_tree *tree, struct splitter *splitter, uint64_t id);
/* Makes the node's children, if that is still to do. They never move. */
void call_tree_split(const struct call_tree *tree, struct call_node *node);
void call_tree_destroy(struct call_tree *tree);

/*
 * chains.c. The stacks that an entry is on, from the frames next to it outward and inward. Without
 * children, only those of its own samples. An entry that is no function has its samples' whole
 * stacks as callers.
 */
void histogram_entry_chains(const struct histogram *histogram, uint32_t entry, chain_vec *callers,
			    chain_vec *callees);
/* The whole stacks of the first column's samples whose own place is shown. */
void histogram_all_chains(const struct histogram *histogram, chain_vec *chains);
