/*
 * Reads any perf.data as a sequence of checked records in native byte order. Compressed records
 * are opened and wrapped ones unwrapped, and the ledger is kept as they go by. Damage doesn't stop
 * the reading: ask reader_damage() at the end.
 */
#pragma once

#include "base/crew.h"
#include "format/dialect.h"
#include "format/header.h"
#include "format/input.h"
#include "format/ledger.h"
#include "format/order.h"
#include "format/stream.h"

struct reader_options {
	bool ordered;
	bool samples_may_mix; /* with each other, though not with the records that describe tasks */
	bool keep_payloads;   /* of AUXTRACE records */
	struct idle_hook idle;
	/*
	 * To share the decompression with; or NULL. Then the reader is read and destroyed only
	 * where crew_wait() may be called, and either may run the crew's other jobs.
	 */
	struct crew *crew;
};

struct record {
	const struct record_header *header;
	struct event *event;  /* never NULL for a sample */
	struct sample sample; /* of other records: the trailer */
	uint64_t offset;
};

struct lane {
	struct stream stream;
	uint64_t time; /* of its latest record */
	bool ended;
};

struct reader {
	struct reader_options options;
	struct input input;
	struct file_header header; /* zero for a pipe */
	struct meta meta;
	struct ledger ledger;
	struct damage damage;
	struct order order;
	struct dialect dialect;
	struct window widened; /* holds the records that had to grow */

	VEC(struct lane) lanes; /* several in the directory of `perf record --threads` */
	struct lane *lane;
	struct skim skim;   /* of the event last sampled */
	struct chunk *held; /* under the record last returned */
	struct record record;
	struct bytes payload; /* that followed it */
	uint64_t aux_bytes;
	bool ended;
};

/* The reader must be zeroed. It points into itself, so it must not be moved. */
MUST_USE struct sift_error *reader_open(struct reader *reader, const char *path,
					const struct reader_options *options);
/* The source becomes the reader's, even if this fails. It waits for the recording's header. */
MUST_USE struct sift_error *reader_open_source(struct reader *reader, struct byte_source source,
					       const struct reader_options *options);
/* The record lasts until the next call. NULL at the end. */
MUST_USE struct sift_error *reader_next(struct reader *reader, const struct record **record);
/* After the end: a SIFT_ERROR_DAMAGED if the recording was not whole. */
MUST_USE struct sift_error *reader_damage(const struct reader *reader);
bool reader_is_complete(const struct reader *reader);
/* How far the reading is, in bytes; *total is 0 for a pipe. */
uint64_t reader_progress(const struct reader *reader, uint64_t *total);
/* Frees the buffers and closes the input. What is known of the recording stays. */
void reader_close(struct reader *reader);
void reader_destroy(struct reader *reader);

/* Under the record last returned. A reference to it keeps that record where it is. */
static inline struct chunk *reader_chunk(const struct reader *reader)
{
	return reader->held ?: reader->lane->stream.current->chunk;
}
