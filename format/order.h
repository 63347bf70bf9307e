/*
 * Puts records in time order. They are in order only within a ring, and a recorder visits every
 * ring once per round; so when a round ends, all up to the latest time of the round before it is
 * final. What is queued consists of a few sorted runs, which are merged.
 */
#pragma once

#include "base/vec.h"
#include "format/limits.h"
#include "format/meta.h"
#include "format/window.h"

struct queued {
	uint64_t time, offset;
	const struct record_header *header;
	struct event *event;
	struct chunk *chunk;
};

struct order {
	VEC(struct queued) queue, scratch;
	VEC(size_t) run_ends;
	size_t next, ready; /* queue.items[next] to [ready] can be delivered */
	uint64_t latest, round_latest, delivered;
	uint64_t latest_other; /* of the records that samples must not pass */
	bool samples_may_mix;
	size_t queued_bytes;
	uint64_t late_records; /* that came after a later one had been delivered */
	bool overflowed;       /* the memory limit forced some out early */
};

/* What a record counts for against the limit. */
static inline size_t order_cost_bytes(const struct record_header *header)
{
	return header->size + 2 * sizeof(struct queued);
}

static inline bool order_has_room(const struct order *order, const struct record_header *header)
{
	return order->queue.count < order->queue.capacity &&
	       order->queued_bytes + order_cost_bytes(header) <= MAX_ORDERING_BYTES;
}

/* As order_push(), of a sample for which there is room. */
static inline void order_add(struct order *order, const struct queued *record)
{
	order->queue.items[order->queue.count++] = *record;
	chunk_hold(record->chunk);
	order->queued_bytes += order_cost_bytes(record->header);
	order->latest = MAX(order->latest, record->time);
	order->late_records += record->time < order->delivered;
}

/* Takes a reference to the record's chunk. */
MUST_USE struct sift_error *order_push(struct order *order, const struct queued *record);
MUST_USE struct sift_error *order_end_round(struct order *order);
MUST_USE struct sift_error *order_release_all(struct order *order);
void order_destroy(struct order *order);

static inline bool order_has_ready(const struct order *order)
{
	return order->next < order->ready;
}

/* The final record that comes `distance` after the next, or NULL. */
static inline const struct queued *order_peek(const struct order *order, size_t distance)
{
	return order->next + distance < order->ready ? &order->queue.items[order->next + distance]
						     : NULL;
}

/* The next final record, of which one must be ready. The caller gets the reference to its chunk. */
static inline const struct queued *order_pop(struct order *order)
{
	const struct queued *record = &order->queue.items[order->next++];

	order->queued_bytes -= order_cost_bytes(record->header);
	return record;
}
