/*
 * The frames of a span of --wall. Those of a wait end in one for its state, and may go on into its
 * waker's. Its own place is the call that made it wait, as all waits end in the same few functions.
 * Inside profile/ only.
 */
#pragma once

#include "report/profile/draft.h"

struct span_frames {
	enum thread_state state;
	const struct name *waker; /* or NULL */
	uint32_t depth;		  /* of the stack */
	bool truncated;
};

/* Adds its own place to the draft's frames, and then those of its stack. */
struct span_frames span_add_frames(struct draft *draft, const struct batch *batch,
				   const struct hit *hit, const struct span *span);

/* Takes the idle threads' tasks out of the totals. Returns which those are, to be freed. */
bool *profile_drop_idle_tasks(struct profile *profile);
