/*
 * A fingerprint tells one ELF file from another where there is no build id. It costs a bounded
 * amount of reading: of a large file it digests only pieces, and has the time of change as well.
 */
#pragma once

#include <sys/stat.h>

#include "base/clock.h"
#include "format/records.h"

/* A part of a file. */
struct extent {
	uint64_t start, size;
};

/* Of size 0 if the file can't be read. */
struct fingerprint fingerprint_of(int fd, struct extent extent);

/* A copy has the same contents, but may have another time. */
static inline bool fingerprint_fits_copy(const struct fingerprint *a, const struct fingerprint *b)
{
	return a->size == b->size && a->digest == b->digest;
}

static inline bool fingerprint_equal(const struct fingerprint *a, const struct fingerprint *b)
{
	return fingerprint_fits_copy(a, b) && a->modified_ns == b->modified_ns;
}
