/*
 * A queue is a pipe in memory: one thread writes bytes and another reads them, and each waits while
 * it is full or empty. Either may end its side at any time. The reader then still gets what was
 * written, and the writer gets EPIPE, with no signal.
 */
#pragma once

#include "base/macros.h"

struct queue;

/* Of one byte at least. NULL without memory. */
struct queue *queue_new(size_t capacity_bytes);
/* Once neither thread uses it. */
void queue_free(struct queue *queue);

/* 0 or EPIPE. */
MUST_USE int queue_write(struct queue *queue, const uint8_t *data, size_t size);
/* Would a write fail? */
bool queue_is_broken(struct queue *queue);

/* Waits for one byte at least. 0 at the end. */
size_t queue_read(struct queue *queue, uint8_t *into, size_t size);
/* Waits that long at most until a read would not wait, and tells whether that came about. */
bool queue_wait(struct queue *queue, uint64_t timeout_ns);

/* Any thread may call these, and more than once. A read or write that waits then returns. */
void queue_end_writing(struct queue *queue);
void queue_end_reading(struct queue *queue);
