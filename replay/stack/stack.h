/* A sample's call stack, from whichever of its call chain, branch stack and stack dump it has. */
#pragma once

#include "replay/recording.h"
#include "replay/stack/stack_end.h"

#define DEFAULT_MAX_STACK 127
#define MAX_STACK_FRAMES 8192

/* An address with inlined calls makes a frame for each function that is active there. */
struct frame {
	uint64_t ip;
	const struct inline_level *level; /* or NULL */
	enum cpu_mode mode;
	bool is_return; /* see struct code_point */
};

struct stack {
	uint32_t limit;
	bool with_inlines, needs_lines, needs_ends;

	VEC(struct frame) frames;     /* the innermost first */
	enum stack_end end;	      /* of a chain, only with needs_ends */
	const struct binary *ends_in; /* or NULL */
	bool truncated;		      /* it was unwound from a dump, and not to its end */

	uint64_t dump_bytes; /* of the last dump that was too small */
	struct roles roles;
};

/* `number` is the sample's, as in a hit. */
void stack_walk(struct stack *stack, const struct context *context, const struct sample *sample,
		const struct recording *recording, uint64_t number, struct stack_ends *ends);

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
