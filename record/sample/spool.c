#include "record/sample/spool.h"

#include "base/cleanup.h"
#include "base/thread.h"

#define MAX_QUEUED_BYTES (256 * MIB)
/* Reusing buffers saves a page fault for every page that passes through. */
#define MAX_SPARE_BATCHES 4

static void retire(struct spool *spool, struct bytes *batch)
{
	spool->queued_bytes -= batch->size;
	spool->written_bytes = spool->writer.written_bytes;
	batch->size = 0;
	if (spool->spare.count < MAX_SPARE_BATCHES)
		vec_push(&spool->spare, *batch);
	else
		bytes_destroy(batch);
}

static struct sift_error *write_batch(struct spool *spool, const struct bytes *batch)
{
	TRY(bytes_check(batch));

	scoped(error) struct sift_error *error =
		writer_write(&spool->writer, batch->data, batch->size);

	TRY(ledger_add_records(&spool->ledger, spool->writer.meta, batch->data,
			       spool->writer.taken_bytes));
	return take(error);
}

static void *write_batches(void *argument)
{
	struct spool *spool = argument;

	pthread_mutex_lock(&spool->lock);
	while (spool->batches.count || !spool->closing) {
		if (!spool->batches.count) {
			pthread_cond_wait(&spool->wake, &spool->lock);
			continue;
		}

		struct bytes batch = spool->batches.items[0];
		struct sift_error *error = spool->error;

		memmove(spool->batches.items, spool->batches.items + 1,
			--spool->batches.count * sizeof(batch));
		pthread_mutex_unlock(&spool->lock);
		error = error ?: write_batch(spool, &batch);
		pthread_mutex_lock(&spool->lock);
		spool->error = error;
		retire(spool, &batch);
	}
	pthread_mutex_unlock(&spool->lock);
	return NULL;
}

static struct sift_error *prepare(struct spool *spool, struct meta *meta)
{
	*spool =
		(struct spool){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
	return ledger_track_events(&spool->ledger, meta);
}

struct sift_error *spool_open(struct spool *spool, const char *path, struct queue *queue,
			      struct meta *meta, int zstd_level)
{
	TRY(prepare(spool, meta));
	if (queue)
		destination_open_queue(&spool->destination, queue);
	else
		TRY(destination_open(&spool->destination, path));
	return writer_open_sink(&spool->writer, destination_sink(&spool->destination), meta,
				&(struct writer_options){.pipe_mode = spool->destination.is_stream,
							 .zstd_level = zstd_level});
}

struct sift_error *spool_open_fd(struct spool *spool, int fd, struct meta *meta)
{
	TRY(prepare(spool, meta));
	return writer_open(&spool->writer, fd, meta, &(struct writer_options){});
}

struct sift_error *spool_write(struct spool *spool, struct bytes *batch)
{
	struct sift_error *error = write_batch(spool, batch);

	batch->size = 0;
	return error;
}

struct sift_error *spool_start(struct spool *spool)
{
	int errnum = thread_start_helper(&spool->thread, write_batches, spool);

	spool->running = !errnum;
	return errnum ? error_os(errnum, "can't start the writing thread") : NULL;
}

void spool_submit(struct spool *spool, struct bytes *batch)
{
	pthread_mutex_lock(&spool->lock);
	spool->queued_bytes += batch->size;
	/* Small batches join the one before, so that the memory follows what is queued. */
	if (spool->batches.count && vec_last(&spool->batches).size + batch->size <= MIB &&
	    !batch->failed) {
		bytes_add(&vec_last(&spool->batches), batch->data, batch->size);
		batch->size = 0;
	} else {
		vec_push(&spool->batches, *batch);
		*batch = spool->spare.count ? spool->spare.items[--spool->spare.count]
					    : (struct bytes){};
	}
	pthread_mutex_unlock(&spool->lock);
	pthread_cond_signal(&spool->wake);
}

struct spool_status spool_status(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);

	struct spool_status status = {spool->queued_bytes >= MAX_QUEUED_BYTES, spool->error != NULL,
				      spool->written_bytes + (spool->writer.options.zstd_level
								      ? 0
								      : spool->queued_bytes)};

	pthread_mutex_unlock(&spool->lock);
	status.failed |= spool->destination.queue && queue_is_broken(spool->destination.queue);
	return status;
}

struct sift_error *spool_drain(struct spool *spool)
{
	if (spool->running) {
		pthread_mutex_lock(&spool->lock);
		spool->closing = true;
		pthread_mutex_unlock(&spool->lock);
		pthread_cond_signal(&spool->wake);
		pthread_join(spool->thread, NULL);
		spool->running = false;
	}
	return take(spool->error);
}

void spool_destroy(struct spool *spool)
{
	sift_error_free(spool_drain(spool));
	vec_each(batch, &spool->spare)
		bytes_destroy(batch);
	vec_free(&spool->spare);
	vec_free(&spool->batches);
	ledger_destroy(&spool->ledger);
	writer_destroy(&spool->writer);
	destination_destroy(&spool->destination);
	*spool = (struct spool){.lock = PTHREAD_MUTEX_INITIALIZER};
}
