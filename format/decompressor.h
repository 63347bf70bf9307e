/*
 * The data of the compressed records, joined, is a series of zstd frames. perf writes one frame
 * that never ends, so that is handed on as it comes. A frame with a checksum, which is what we
 * write, is held back until the checksum has matched: nothing of a damaged one gets out.
 * Of either kind, what gets out before a fault doesn't depend on the sizes of the reads.
 */
#pragma once

#include <zstd.h>

#include "format/bytes.h"

enum frame_state {
	FRAME_NONE,
	FRAME_UNCHECKED,
	FRAME_HELD,
	FRAME_VERIFIED,
};

struct decompressor {
	ZSTD_DCtx *zstd;
	enum frame_state state;
	bool has_checksums;   /* then a frame without one is damaged */
	bool may_have_output; /* zstd, without more input */
	struct bytes input, held;
	size_t input_used, held_used;
	uint64_t frame_input_bytes; /* of the frame that is held */
	uint64_t skipped_bytes;	    /* of input, by the last fault */
};

bool starts_zstd_frame(const uint8_t *data, size_t size);
/* One with a checksum. */
bool starts_checked_frame(const uint8_t *data, size_t size);

/*
 * A SIFT_ERROR_DAMAGED from these gives just the reason. The frame is then dropped, and the
 * decompressor is ready for the next.
 */

/* The data of one record, after all before it has been read. */
MUST_USE struct sift_error *decompressor_feed(struct decompressor *decompressor,
					      const uint8_t *data, size_t size);
/* Into an empty buffer. It stays empty only if the decompressor is hungry. */
MUST_USE struct sift_error *decompressor_read(struct decompressor *decompressor,
					      ZSTD_outBuffer *out);
/* Nothing can be read until it is fed. */
bool decompressor_is_hungry(const struct decompressor *decompressor);
bool decompressor_is_between_frames(const struct decompressor *decompressor);
/* Of a hungry one: some of what it was fed waits for the rest of its frame. */
bool decompressor_holds_back(const struct decompressor *decompressor);
void decompressor_destroy(struct decompressor *decompressor);
