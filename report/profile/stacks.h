/*
 * Stacks, interned by prefix: a frame is a pair of its caller's frame and a place, so stacks that
 * start alike share their outer frames. Most frames have one callee, and a line of those is stored
 * as a run of places alone. So a frame costs four bytes, and only a fork in the tree costs a
 * lookup.
 */
#pragma once

#include "base/id_set.h"
#include "base/vec.h"

struct run {
	uint32_t parent; /* the run that has its first frame's caller */
	uint32_t depth;	 /* how many frames lie outside its first */
	uint32_t first;	 /* in `places` */
};

/* The frame of this run that makes a stack of this depth. Equal stacks have equal ids. */
struct stack_id {
	uint32_t run, depth; /* both 0 for no stack */
};

struct stacks {
	VEC(struct run) runs;
	u32_vec places;
	struct id_set forks; /* the runs, by parent, depth and first place */
};

struct stack_search {
	const uint32_t *places; /* the innermost first */
	uint32_t left;		/* how many of them have not been found yet: at first, all */
	struct stack_id *found; /* zero at first */
	uint64_t guess;		/* for prefetching */
};

/* Many at once, so that their waits for memory overlap. It uses up the searches. */
void stacks_intern(struct stacks *stacks, struct stack_search *searches, size_t count);
/* Writes stack.depth places, the outermost first. */
void stacks_read(const struct stacks *stacks, struct stack_id stack, uint32_t *places);
void stacks_destroy(struct stacks *stacks);

/* Two steps ahead of reading a stack, and one step. */
static inline void stacks_prefetch_run(const struct stacks *stacks, struct stack_id stack)
{
	if (stack.depth)
		__builtin_prefetch(&stacks->runs.items[stack.run]);
}

static inline void stacks_prefetch_places(const struct stacks *stacks, struct stack_id stack)
{
	if (!stack.depth)
		return;
	__builtin_prefetch(&stacks->places.items[stacks->runs.items[stack.run].first]);
	__builtin_prefetch(&stacks->runs.items[stacks->runs.items[stack.run].parent]);
}

/* Counted from the outermost, which is 0. */
static inline uint32_t stacks_place(const struct stacks *stacks, struct stack_id stack, uint32_t at)
{
	const struct run *run = &stacks->runs.items[stack.run];

	while (run->depth > at)
		run = &stacks->runs.items[run->parent];
	return stacks->places.items[run->first + at - run->depth];
}
