/* A sample's call stack, from whichever of its call chain, branch stack and stack dump it has. */
#pragma once

#include "report/resolver.h"

#define DEFAULT_MAX_STACK 127
#define MAX_STACK_FRAMES 8192

struct frame {
	uint64_t ip;
	struct location *location;
};

struct stack {
	uint32_t limit;
	bool with_inlines;
	const struct architecture *architecture;

	VEC(struct frame) frames; /* the innermost first */
	bool truncated;		  /* by the size of the dump */
	uint64_t unwound_count, truncated_count, largest_dump_bytes;
};

/* What addresses are resolved in. */
struct context {
	struct resolver *resolver;
	struct machine *machine;
	struct space *space; /* the sampled process's */
	uint64_t time;
};

static inline struct location *context_locate(const struct context *context, enum cpu_mode mode,
					      uint64_t address)
{
	if (unlikely(mode != MODE_KERNEL && mode != MODE_USER))
		return &context->resolver->unmapped[0];
	return resolver_locate(context->resolver, context->machine,
			       mode == MODE_KERNEL ? &context->machine->kernel : context->space,
			       address, context->time);
}

/* For an address that comes with no mode. */
struct location *context_locate_anywhere(const struct context *context, uint64_t address);
/* The same without keeping the location, for data addresses, of which there is no end. */
struct location context_peek(const struct context *context, uint64_t address);

void stack_resolve(struct stack *stack, const struct context *context, const struct sample *sample);
