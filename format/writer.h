/*
 * Writes perf.data, as a file or a pipe. A file is whole after every writer_write(): the features
 * lie before the data, and their index and the data's size follow each write. So a recorder that
 * is killed, or finds the disk full, leaves a file that we and perf both read.
 */
#pragma once

#include <zstd.h>

#include "format/header.h"
#include "format/sink.h"

struct writer_options {
	bool pipe_mode;	    /* which any sink but a file needs */
	bool swapped;	    /* to the other byte order */
	int zstd_level;	    /* 0: don't compress */
	uint32_t attr_size; /* 0: the smallest that holds the fields in use */
};

struct writer {
	struct writer_options options;
	struct byte_sink sink;
	struct meta *meta;
	struct file_header header;
	struct section sections[FEATURE_COUNT];
	size_t events_written;
	ZSTD_CCtx *zstd;
	size_t frame_bytes; /* of records, that are likely to fit in one compressed record */
	struct bytes staged, foreign;
	uint64_t plain_bytes, written_bytes;
	size_t taken_bytes; /* of the last writer_write()'s records, those that are in the output */
};

/* Writes the events and features of `meta`, which doesn't become the writer's. */
MUST_USE struct sift_error *writer_open_sink(struct writer *writer, struct byte_sink sink,
					     struct meta *meta,
					     const struct writer_options *options);

MUST_USE static inline struct sift_error *
writer_open(struct writer *writer, int fd, struct meta *meta, const struct writer_options *options)
{
	return writer_open_sink(writer, sink_of_fd(fd), meta, options);
}

/* Whole records in native order. */
MUST_USE struct sift_error *writer_write(struct writer *writer, const uint8_t *records,
					 size_t size);
/* An AUXTRACE record and the payload that follows it. */
MUST_USE struct sift_error *writer_write_with_payload(struct writer *writer,
						      const struct record_header *header,
						      const struct bytes *payload);
/* A file also gets the events and features that `meta` has gained or changed since it was opened.
 */
MUST_USE struct sift_error *writer_finish(struct writer *writer);
void writer_destroy(struct writer *writer);
