/*
 * Reads a large file ahead, in pieces that a crew's workers copy from the page cache. That is up to
 * half the work of reading a recording whose samples are large.
 */
#pragma once

#include "base/crew.h"
#include "format/window.h"

struct prefetch;

/* NULL if it isn't worth it. Without a crew, it has one thread of its own. */
struct prefetch *prefetch_start(struct window *window, struct crew *crew, int fd, uint64_t position,
				uint64_t end);
/* Adds the next bytes to the window, and says how many. After 0, the caller must read by itself. */
size_t prefetch_take(struct prefetch *prefetch);
/* Before the window is destroyed. */
void prefetch_stop(struct prefetch *prefetch);
