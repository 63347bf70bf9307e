/*
 * Cuts a source into records. It opens compressed records, steps over payloads that follow
 * a record, and after damage finds the next place where records make sense again.
 */
#pragma once

#include "format/bytes.h"
#include "format/damage.h"
#include "format/inflater.h"
#include "format/prefetch.h"
#include "format/source.h"

#define STREAM_NO_END UINT64_MAX

#define IDLE_INTERVAL_NS (20 * NS_PER_MS)

/*
 * Called before a read that blocks, so that output is not held back while input is. A call may be
 * dear, so input is first awaited until IDLE_INTERVAL_NS has passed since the last.
 */
struct idle_hook {
	void (*call)(void *context);
	void *context;
};

struct stream {
	struct byte_source source;
	bool swapped, at_end;
	uint64_t position; /* of the next byte to fetch */
	uint64_t end;
	struct damage *damage;
	struct idle_hook idle;
	uint64_t next_idle_ns;

	struct window plain;
	struct inflater inflater;
	struct prefetch *prefetch; /* into `plain`; may be NULL */
	struct window *current;	   /* the one that holds the record last returned */
	uint16_t current_size;
	uint64_t offset; /* of that record, or of the compressed one around it */

	uint64_t compressed_records, trailing_text_bytes;
};

/* Before the first record. The stream must not be moved afterwards. */
void stream_read_ahead(struct stream *stream);
/* The next record, with its header in native order; NULL at the end. */
MUST_USE struct sift_error *stream_next(struct stream *stream, struct record_header **record);

/*
 * For reading many samples at once. This gives the bytes after the record last returned, if they
 * are native and nothing else comes first; or none. Their chunk is stream->current's.
 */
struct cursor stream_at_hand(const struct stream *stream);

/* Of a record that is at hand. */
static inline uint64_t stream_offset_of(const struct stream *stream, const uint8_t *record)
{
	return stream->current == &stream->plain
		       ? stream->position - (uint64_t)(stream->plain.end - record)
		       : stream->offset;
}

/* A sample that was at hand becomes the record last returned. */
static inline void stream_skip_to(struct stream *stream, const struct record_header *sample)
{
	stream->current->at = (uint8_t *)sample;
	stream->current_size = sample->size;
	stream->offset = stream_offset_of(stream, stream->current->at);
}

/* The next of those bytes, if they are a whole sample. */
static inline const struct record_header *whole_sample_at(struct cursor bytes)
{
	const struct record_header *header = (const struct record_header *)bytes.at;

	return cursor_left(&bytes) >= sizeof(*header) && header->type == RECORD_SAMPLE &&
			       header->size >= sizeof(*header) &&
			       header->size <= cursor_left(&bytes)
		       ? header
		       : NULL;
}

/* The record last returned made no sense: notes why, and looks for the next good one. */
MUST_USE struct sift_error *stream_reject(struct stream *stream, const char *why);
/* Does a believable record start at this offset within the record last returned? */
bool stream_record_within(const struct stream *stream, size_t offset);
/* Consumes what follows the record last returned. `into` may be NULL. */
MUST_USE struct sift_error *stream_payload(struct stream *stream, uint64_t size,
					   struct bytes *into);
void stream_destroy(struct stream *stream);
