/* A sample's call stack, from whichever of its call chain, branch stack and stack dump it has. */
#pragma once

#include "replay/recording.h"
#include "replay/stack/stack_end.h"

#define MAX_STACK_FRAMES 8192
/* All of a chain that was unwound before it was written, and 127 frames of any other stack. */
#define DEFAULT_MAX_STACK UINT64_MAX

/* An address with inlined calls makes a frame for each function that is active there. */
struct frame {
	uint64_t ip;
	const struct inline_level *level; /* or NULL */
	enum cpu_mode mode;
	bool is_return; /* see struct code_point */
};

struct stack {
	uint64_t max_stack;
	bool with_inlines, needs_lines, needs_ends, needs_gaps;

	VEC(struct frame) frames;     /* the innermost first */
	enum stack_end end;	      /* of a chain, only with needs_ends */
	const struct binary *ends_in; /* or NULL */
	bool truncated;		      /* it was unwound, and not to its end */
	bool has_gaps; /* a chain of frame pointers skips a caller; only with needs_gaps */
	const struct binary *missing; /* of a dump: the first whose file it lacked; or NULL */

	uint64_t dump_bytes; /* of the last dump that was too small */
	struct roles roles;
};

/* `unwound` is the sample's header if it is marked as unwound, or NULL. `number` is as in a hit. */
void stack_walk(struct stack *stack, const struct context *context, const struct sample *sample,
		const struct record_header *unwound, const struct recording *recording,
		uint64_t number, struct stack_ends *ends);

static inline bool sample_has_dump(const struct sample *sample)
{
	return sample->stack_room && sample->user_registers.abi;
}

/*
 * Appends at most `limit` frames of a dump to a chain, as format/unwound.h has them. The stack gets
 * their end, but no frames.
 */
void stack_unwind(struct stack *stack, const struct context *context, const struct sample *sample,
		  const struct recording *recording, uint32_t limit, u64_vec *chain);

/* Lasts until the resolver's next call. */
static inline struct resolved *frame_resolve(const struct frame *frame,
					     const struct context *context)
{
	return context_resolve(context, frame->mode, frame->ip, frame->is_return);
}

/* Makes the location of the frame's address that of the frame. */
static inline void frame_refine(const struct frame *frame, struct location *location)
{
	if (unlikely(frame->level) && frame->level->function) {
		location->is_inlined = frame->level->function != location->function;
		location->function = frame->level->function;
	}
}

/* Lasts until the resolver's next call. `room` is where it is made, if it is of an inlined call. */
static inline const struct location *
frame_locate(const struct frame *frame, const struct context *context, struct location *room)
{
	const struct location *location = &frame_resolve(frame, context)->location;

	if (likely(!frame->level))
		return location;
	*room = *location;
	frame_refine(frame, room);
	return room;
}

static inline struct source_line frame_line(const struct frame *frame,
					    const struct context *context,
					    const struct location *location)
{
	return frame->level ? frame->level->line : resolver_line(context->resolver, location);
}
