/*
 * The recording's way out. Batches of records queue up in bounded memory, and a second thread
 * compresses and writes them, so that a slow disk or pipe doesn't stall the draining of the rings.
 */
#pragma once

#include <pthread.h>

#include "format/destination.h"
#include "format/ledger.h"
#include "format/writer.h"

struct spool {
	struct destination destination;
	struct writer writer;
	struct ledger ledger; /* of what the output has taken, as a reader will find it */
	pthread_t thread;
	bool running;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t wake;
	VEC(struct bytes) batches, spare;
	size_t queued_bytes;
	uint64_t written_bytes;
	bool closing;
	struct sift_error *error;
};

struct spool_status {
	bool full;
	bool failed;	     /* a write did, or the reader of the queue has left */
	uint64_t size_bytes; /* written and queued */
};

/* Into `queue` if there is one. A file takes its name only at destination_commit(). */
MUST_USE struct sift_error *spool_open(struct spool *spool, const char *path, struct queue *queue,
				       struct meta *meta, int zstd_level);
/* Into an empty file, which stays the caller's. */
MUST_USE struct sift_error *spool_open_fd(struct spool *spool, int fd, struct meta *meta);
/* On the caller's thread, if it is never to be started. Empties the batch. */
MUST_USE struct sift_error *spool_write(struct spool *spool, struct bytes *batch);
MUST_USE struct sift_error *spool_start(struct spool *spool);
/* Takes the batch, and leaves an empty one. */
void spool_submit(struct spool *spool, struct bytes *batch);
struct spool_status spool_status(struct spool *spool);
/* Waits until all is written, after which the writer and the ledger are the caller's again. */
MUST_USE struct sift_error *spool_drain(struct spool *spool);
void spool_destroy(struct spool *spool);
