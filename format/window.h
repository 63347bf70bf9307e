/*
 * A window onto a stream of bytes, kept in reference-counted chunks. Records are decoded where
 * they lie, and one that waits to be ordered keeps its chunk alive. Files are read rather than
 * mapped: memory stays flat, and a file that shrinks under us is just a short read.
 */
#pragma once

#include <stdlib.h>

#include "base/error.h"

/* Small enough to stay in the cache, and large enough to look several records ahead. */
#define CHUNK_BYTES (384 * KIB)

struct chunk {
	uint64_t references;
	struct window *owner;
	struct chunk *next_spare;
	uint8_t data[CHUNK_BYTES];
};

struct window {
	struct chunk *chunk;
	uint8_t *at, *end;   /* what has not been consumed */
	bool is_shared;	     /* the rest of the chunk is not the window's to fill */
	struct chunk *spare; /* reused, as fresh memory costs a fault for each page */
};

static inline struct chunk *chunk_hold(struct chunk *chunk)
{
	chunk->references++;
	return chunk;
}

/* Its window must still be there. */
static inline void chunk_release(struct chunk *chunk)
{
	if (!chunk || --chunk->references)
		return;
	chunk->next_spare = chunk->owner->spare;
	chunk->owner->spare = chunk;
}

static inline size_t window_size(const struct window *window)
{
	return (size_t)(window->end - window->at);
}

/* With one reference, which is the caller's; or NULL. */
struct chunk *window_new_chunk(struct window *window);
/* Moves what the window holds to this place, and takes over the reference to `chunk`. */
void window_move(struct window *window, struct chunk *chunk, size_t offset);
/* Of an empty window: shows these bytes, and takes over the reference to `chunk`. */
void window_show(struct window *window, struct chunk *chunk, size_t offset, size_t size);
/* Makes room after window->end, so that the window can grow to `wanted` bytes. */
MUST_USE struct sift_error *window_make_room(struct window *window, size_t wanted, size_t *room);
void window_destroy(struct window *window);
