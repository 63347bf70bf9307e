/*
 * Reads a large file ahead on a second thread. Copying from the page cache is up to half the work
 * of reading a recording whose samples are large.
 */
#pragma once

#include "format/window.h"

struct prefetch;

/* NULL if it isn't worth a thread, or none can be had. */
struct prefetch *prefetch_start(struct window *window, int fd, uint64_t position, uint64_t end);
/* Adds the next bytes to the window, and says how many. After 0, the caller must read by itself. */
size_t prefetch_take(struct prefetch *prefetch);
/* Before the window is destroyed. */
void prefetch_stop(struct prefetch *prefetch);
