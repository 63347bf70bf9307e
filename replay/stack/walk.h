/* The making of one stack. Inside stack.c, chain.c and dump.c only. */
#pragma once

#include "replay/stack/stack.h"

struct walk {
	struct stack *stack;
	const struct context *context;
	const struct sample *sample;
	const struct architecture *architecture; /* of the task; NULL if we can't unwind it */
	bool has_return_addresses;		 /* in its chain */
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

/* stack.c */
/* A return address without the signature that arm64's pointer authentication put above it. */
uint64_t walk_unsigned(const struct walk *walk, uint64_t ip);
/* With its rule. NULL where there is no code. */
struct dwarf_facts *walk_facts(const struct walk *walk, struct resolved *resolved);
