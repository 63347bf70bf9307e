/* The start of a perf.data file, and reading everything in it that is not records. */
#pragma once

#include "format/damage.h"
#include "format/meta.h"

/* "PERFILE2" when stored by a little-endian machine. */
#define FILE_MAGIC UINT64_C(0x32454c4946524550)

struct section {
	uint64_t offset, size;
};

struct pipe_header {
	uint64_t magic, size;
};

struct file_header {
	uint64_t magic, size;
	uint64_t attr_entry_size; /* an attribute, and the section of its ids */
	struct section attrs, data, event_types;
	uint64_t features[FEATURE_COUNT / 64];
};

/* Fills in `header`, in native order, and `meta`. */
MUST_USE struct sift_error *header_read(int fd, bool swapped, struct file_header *header,
					struct meta *meta, struct damage *damage);
