/* Where the bytes of a recording come from: a file, a pipe or a queue in memory. */
#pragma once

#include <sys/types.h>

#include "format/queue.h"

struct byte_source {
	enum {
		SOURCE_NONE,
		SOURCE_FILE, /* can be read at any offset */
		SOURCE_PIPE, /* any other descriptor */
		SOURCE_QUEUE,
	} kind;
	union {
		int fd;
		struct queue *queue;
	};
};

/* The descriptor becomes the source's. */
struct byte_source source_of_fd(int fd);

/* The reading side becomes the source's, and the queue must outlast it. */
static inline struct byte_source source_of_queue(struct queue *queue)
{
	return (struct byte_source){SOURCE_QUEUE, .queue = queue};
}

/* As read(), but it waits and tries again by itself. Only a file heeds `offset`. */
ssize_t source_read(const struct byte_source *source, uint8_t *into, size_t size, uint64_t offset);
/* Waits that long at most until a read would not wait, and tells whether that came about. */
bool source_wait(const struct byte_source *source, uint64_t timeout_ns);
void source_destroy(struct byte_source *source);
