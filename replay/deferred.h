/*
 * Newer kernels may leave the user half of a call chain to a later record. Samples that wait for
 * theirs are held here, and come back whole.
 */
#pragma once

#include "format/reader.h"

struct deferred {
	VEC(struct record) held, ready;
	size_t next_ready;
	struct record current;
	struct record_header *current_header;
};

static inline bool deferred_is_waiting(const struct sample *sample)
{
	return sample->callchain_count >= 2 &&
	       sample->callchain[sample->callchain_count - 2] == CONTEXT_USER_DEFERRED;
}

void deferred_hold(struct deferred *deferred, const struct record *sample);
/* Takes a CALLCHAIN_DEFERRED record; or NULL, to give up on all that still wait. */
void deferred_complete(struct deferred *deferred, const struct record *record);
/* The next completed sample, as one ordinary record that lasts until the next call; or NULL. */
const struct record *deferred_next(struct deferred *deferred);
void deferred_destroy(struct deferred *deferred);
