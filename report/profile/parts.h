/*
 * Call graphs are made by splitting: a part is chains that have had the same frames so far, and
 * splitting it by their next frame gives the parts below it. No tree of all stacks is built, so the
 * work follows what is shown.
 */
#pragma once

#include "report/profile/histogram.h"

struct part {
	struct chain *chains;
	size_t count;
	uint32_t depth; /* how many frames its chains share */
	struct tally tally;
	const struct place *place; /* that it was split off by; or NULL */
	uint64_t first_seen;
};

typedef VEC(struct part) part_vec;

/* One thread's. */
struct splitter {
	const struct profile *profile;
	bool from_callers;
	const uint32_t *stand_ins; /* by place: the one that it counts as. NULL: itself */
	uint32_t *slots;	   /* by place */
};

struct part part_of_chains(const chain_vec *chains);
/* TABLE_NONE where the chain has ended. */
uint32_t splitter_place(const struct splitter *splitter, const struct chain *chain, uint32_t depth);
/* Fills `parts`, which is empty, and reorders the chains. Returns those that end here. */
struct part splitter_split(struct splitter *splitter, const struct part *whole, part_vec *parts);
void splitter_destroy(struct splitter *splitter);
/* Leaves those of this period or more, the heaviest first. */
void parts_keep_heavy(part_vec *parts, uint64_t least);

/* A part's buckets, and their stacks, are all over memory. */
static inline void part_fetch_ahead(const struct profile *profile, const struct part *part,
				    size_t index)
{
	const struct sheet *sheets = profile->sheets.items;
	const size_t gap = 6;

	if (index + 3 * gap >= part->count)
		return;

	const struct chain *chain = &part->chains[index];

	__builtin_prefetch(chain[3 * gap].bucket);
	__builtin_prefetch(&chain[3 * gap].bucket->stack.depth);
	stacks_prefetch_run(&sheets[chain[2 * gap].sheet].stacks, chain[2 * gap].bucket->stack);
	stacks_prefetch_places(&sheets[chain[gap].sheet].stacks, chain[gap].bucket->stack);
}
