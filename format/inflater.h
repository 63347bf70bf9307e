/*
 * Turns a stream's compressed records into the bytes that they hold. With a crew, it looks at the
 * records that follow and has them decompressed ahead: our frames side by side, and perf's in a
 * relay. The bytes and the faults are the same, and come in the same order, with any crew or none.
 */
#pragma once

#include "format/frames.h"
#include "format/relay.h"

struct inflater {
	struct crew *crew; /* of more than one; or NULL */
	struct window window;
	uint64_t skipped_bytes; /* of input, by the last fault */

	struct decompressor decompressor;
	struct frames *frames;
	struct relay *relay;
	uint64_t foreseen_until; /* an offset */
	uint64_t record_bytes;	 /* that the last record has given */
};

/* Part of a stream that starts at a record, in the recording's byte order. */
struct stretch {
	struct cursor bytes;
	uint64_t offset;
	bool swapped;
};

/* The zstd data in the body of a compressed record. It is overrun if that doesn't fit there. */
struct cursor compressed_data(uint32_t type, struct cursor body, bool swapped);

/* As of the decompressor, a SIFT_ERROR_DAMAGED from these gives just the reason. */

/* The data of the record at `offset`, once hungry. `following` is what is at hand after it. */
MUST_USE struct sift_error *inflater_feed(struct inflater *inflater, uint64_t offset,
					  struct cursor data, struct stretch following);
/* Adds to the window, which is to grow to `wanted` bytes. It may take several calls. */
MUST_USE struct sift_error *inflater_read(struct inflater *inflater, size_t wanted);
bool inflater_is_hungry(const struct inflater *inflater);
/* At the end of the stream: is anything left that makes no whole record? */
bool inflater_holds_back(const struct inflater *inflater);
void inflater_destroy(struct inflater *inflater);
