/*
 * The ring of batches between one sequencer and the workers. Batches go out and come back in order.
 * When all are out the sequencer works on them itself, which bounds the memory in use.
 */
#pragma once

#include "filter/filter.h"
#include "replay/replay.h"

/* Large enough that handing one over costs little, and small enough to stay in a CPU's cache. */
#define BATCH_SAMPLES 2048
#define BATCH_BYTES (512 * KIB)

struct conveyor {
	struct replay *replay;
	const struct recording *recording;
	/* Both are NULL unless there are late clauses. */
	const struct filter *filter;
	struct sequencer *sequencer;
	struct batch *batches;
	struct batch *open; /* or NULL */
	uint32_t size;
	uint64_t sent, joined; /* batches */
	uint64_t next_number;
};

/* The one that is being filled. */
struct batch *conveyor_open_batch(struct conveyor *conveyor);
/* Hands that to the workers. */
void conveyor_send(struct conveyor *conveyor);
/* Returns when all that was ever put in a batch has been joined. */
void conveyor_drain(struct conveyor *conveyor);
/* Of a drained one. It can be used again. */
void conveyor_destroy(struct conveyor *conveyor);

/* Keeps the chunk's records in place for as long as the batch is out. */
static inline void batch_hold_chunk(struct batch *batch, struct chunk *chunk)
{
	const size_t count = batch->chunks.count;

	/* In time order, the records of a few neighbouring chunks take turns. */
	for (size_t i = count; i > count - MIN(count, 4); i--)
		if (batch->chunks.items[i - 1] == chunk)
			return;
	vec_push(&batch->chunks, chunk_hold(chunk));
}
