/*
 * One CPU's ring buffer. It belongs to an idle event on our own task, and the events that write to
 * it are connected to that, so it stays whichever of the target's tasks exit.
 */
#pragma once

#include <linux/perf_event.h>

#include "format/bytes.h"

struct ring {
	int fd, cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	struct bytes backlog; /* records that were set aside, and are read first */
	size_t most_used;     /* when they were */
};

/* `writers` is the attribute of the events that will write: it gives the clock and the wakeups. */
MUST_USE struct sift_error *ring_open(struct ring *ring, int cpu, size_t pages,
				      const struct perf_event_attr *writers);
MUST_USE struct sift_error *ring_connect(const struct ring *ring, int event_fd);
/* Appends the records up to `head`, and frees their room. Returns how little was free before that.
 */
size_t ring_read(struct ring *ring, uint64_t head, struct bytes *into);
/* Frees the room of all that it has, for later. Returns how many bytes that is. */
size_t ring_set_aside(struct ring *ring);
void ring_destroy(struct ring *ring);

static inline uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static inline size_t ring_room(const struct ring *ring)
{
	return excess(ring->size, ring_head(ring) - ring->control->data_tail);
}
