/*
 * Decompresses our own frames ahead of the reader, several at once. Each is whole in one record and
 * states its size, so it goes straight to the place in a chunk from which it will be read.
 *
 * This is only ever a short cut. A frame that was not foreseen, or is in any way unusual, is left
 * to the decompressor, and so damage is told in one place.
 */
#pragma once

#include "base/crew.h"
#include "format/cursor.h"
#include "format/window.h"

struct frames;

/* The window must outlast it. NULL without memory. */
struct frames *frames_new(struct crew *crew, struct window *window);
void frames_free(struct frames *frames);

/* `offset` is that of the compressed record, and `data` is what it holds. */

/* In the order of their offsets. False if there is no room for it yet. */
bool frames_foresee(struct frames *frames, uint64_t offset, struct cursor data);
/* Forgets those before this offset. */
void frames_skip_to(struct frames *frames, uint64_t offset);
/* True if the window, which must be empty, now holds the whole frame with its checksum verified. */
bool frames_take(struct frames *frames, uint64_t offset, struct cursor data);
