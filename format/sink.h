/*
 * Where the bytes of a recording go: a file, a pipe or a queue in memory. A sink owns nothing, so
 * whoever opened the descriptor or the queue also ends it.
 */
#pragma once

#include <errno.h>

#include "base/file.h"
#include "format/queue.h"

struct byte_sink {
	int fd; /* -1 with a queue */
	struct queue *queue;
};

static inline struct byte_sink sink_of_fd(int fd)
{
	return (struct byte_sink){.fd = fd};
}

static inline struct byte_sink sink_of_queue(struct queue *queue)
{
	return (struct byte_sink){-1, queue};
}

/* These give 0 or an errno. */

MUST_USE static inline int sink_write(const struct byte_sink *sink, const uint8_t *data,
				      size_t size)
{
	return sink->queue ? queue_write(sink->queue, data, size) : write_all(sink->fd, data, size);
}

MUST_USE static inline int sink_write_at(const struct byte_sink *sink, const uint8_t *data,
					 size_t size, uint64_t offset)
{
	return sink->queue ? ESPIPE : pwrite_all(sink->fd, data, size, offset);
}
