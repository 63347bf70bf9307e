/* The making of one stack. Inside this folder only. */
#pragma once

#include "replay/stack/stack.h"

struct walk {
	struct stack *stack;
	const struct context *context;
	const struct sample *sample;
	const struct architecture *architecture; /* of the task; NULL if we can't unwind it */
	bool has_return_addresses;		 /* in its chain */
	uint32_t limit;				 /* of frames, but for the inlined */
	u64_vec *chain; /* gets a dump's addresses, in the place of the stack; or NULL */
};

static inline void walk_end(const struct walk *walk, enum stack_end end,
			    const struct binary *binary)
{
	walk->stack->end = end;
	walk->stack->ends_in = end == STACK_WHOLE ? NULL : binary;
}

/* chain.c */
/* The frames that the kernel found by their frame pointers. */
void walk_chain(const struct walk *walk, bool kernel_only, bool judges);

/* dump.c */
/* Adds the frames of user space. */
void walk_dump(const struct walk *walk);

/* unwound_chain.c */
/* Adds the frames of user space. Says whether it ends as its mark does, and not at the limit. */
bool walk_unwound(const struct walk *walk, enum stack_end marked);

/* stack.c */
/* Adds a frame of user space, and one for each call that was inlined there. */
void walk_add_inlined(const struct walk *walk, struct frame frame, struct resolved *resolved);
/* A return address without the signature that arm64's pointer authentication put above it. */
uint64_t walk_unsigned(const struct walk *walk, uint64_t ip);
/* With its rule. NULL where there is no code. */
struct dwarf_facts *walk_facts(const struct walk *walk, struct resolved *resolved);
