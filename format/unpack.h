/* Copies a recording that may be compressed as a whole. */
#pragma once

#include "base/error.h"
#include "format/source.h"

enum packing {
	PACKING_NONE,
	PACKING_GZIP,
	PACKING_ZSTD,
};

/*
 * `start` is what has already been read from `from`. An archive that is cut short or damaged gives
 * what it can: the recording inside then shows the cut.
 */
MUST_USE struct sift_error *unpack(enum packing packing, const uint8_t *start, size_t start_size,
				   const struct byte_source *from, int to);
