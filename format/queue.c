#include "format/queue.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

struct queue {
	size_t capacity;
	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t changed;
	size_t start, size; /* of what the ring holds */
	bool writing_ended, reading_ended;
	uint8_t ring[];
};

struct queue *queue_new(size_t capacity_bytes)
{
	struct queue *queue = malloc(sizeof(*queue) + capacity_bytes);
	pthread_condattr_t attributes;

	if (!queue)
		return NULL;
	*queue = (struct queue){.capacity = capacity_bytes, .lock = PTHREAD_MUTEX_INITIALIZER};
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&queue->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	return queue;
}

void queue_free(struct queue *queue)
{
	if (queue)
		pthread_cond_destroy(&queue->changed);
	free(queue);
}

static bool has_ended(const struct queue *queue)
{
	return queue->writing_ended || queue->reading_ended;
}

int queue_write(struct queue *queue, const uint8_t *data, size_t size)
{
	pthread_mutex_lock(&queue->lock);
	while (size && !has_ended(queue)) {
		const size_t end = (queue->start + queue->size) % queue->capacity;
		const size_t piece = MIN(size, queue->capacity - MAX(queue->size, end));

		if (!piece) {
			pthread_cond_wait(&queue->changed, &queue->lock);
			continue;
		}
		memcpy(queue->ring + end, data, piece);
		queue->size += piece;
		data += piece;
		size -= piece;
		pthread_cond_broadcast(&queue->changed);
	}
	pthread_mutex_unlock(&queue->lock);
	return size ? EPIPE : 0;
}

bool queue_is_broken(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);

	const bool is_broken = has_ended(queue);

	pthread_mutex_unlock(&queue->lock);
	return is_broken;
}

static bool is_readable(const struct queue *queue)
{
	return queue->size || has_ended(queue);
}

size_t queue_read(struct queue *queue, uint8_t *into, size_t size)
{
	pthread_mutex_lock(&queue->lock);
	while (!is_readable(queue))
		pthread_cond_wait(&queue->changed, &queue->lock);

	const size_t piece = MIN(size, MIN(queue->size, queue->capacity - queue->start));

	memcpy(into, queue->ring + queue->start, piece);
	queue->size -= piece;
	queue->start = (queue->start + piece) % queue->capacity;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	return piece;
}

bool queue_wait(struct queue *queue, uint64_t timeout_ns)
{
	const uint64_t until_ns = clock_ns(CLOCK_MONOTONIC) + timeout_ns;
	const struct timespec until = {(time_t)(until_ns / NS_PER_S), (long)(until_ns % NS_PER_S)};
	bool is_late = !timeout_ns;

	pthread_mutex_lock(&queue->lock);
	while (!is_readable(queue) && !is_late)
		is_late = pthread_cond_timedwait(&queue->changed, &queue->lock, &until) != 0;

	const bool is_ready = is_readable(queue);

	pthread_mutex_unlock(&queue->lock);
	return is_ready;
}

void queue_end_writing(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->writing_ended = true;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}

void queue_end_reading(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->reading_ended = true;
	queue->size = 0;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
}
