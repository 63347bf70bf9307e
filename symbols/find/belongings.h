/* The files that a reading has drawn on, under the names that they have among saved objects. */
#pragma once

#include "base/error.h"
#include "symbols/binary.h"

/* Either bytes in memory, or the rest of an open file. */
struct belonging {
	const char *name; /* it may lead into a folder */
	const void *bytes;
	size_t size;
	int fd; /* -1 with bytes */
	struct timespec modified;
};

struct collector {
	/* It may be offered the same name again. */
	struct sift_error *(*add)(void *context, const struct belonging *belonging);
	/* Of a binary that was needed, and not found. */
	void (*miss)(void *context, const struct binary *binary);
	void *context;
};

/* Of all the binaries in which an address has been looked up. No worker may be at work. */
MUST_USE struct sift_error *binaries_collect(struct binaries *binaries,
					     const struct collector *collector);
