/*
 * An archive is a tar file, compressed with zstd, of a recording and its saved objects. So tar
 * unpacks it too, into perf.data and perf.data.objects/.
 */
#pragma once

#include <time.h>
#include <zstd.h>

#include "base/error.h"

#define ARCHIVE_RECORDING "perf.data"
/* What it starts with, once decompressed: the name of its first header. */
#define ARCHIVE_SIGN "perfsift-times"

struct archive_writer {
	int fd;
	ZSTD_CCtx *zstd;
	uint64_t written_bytes;
};

struct archive_member {
	const char *name;
	uint64_t size;
	struct timespec modified;
	const void *bytes; /* NULL: they are read from `fd` */
	int fd;
};

/* The descriptor stays the caller's. */
MUST_USE struct sift_error *archive_writer_open(struct archive_writer *writer, int fd);
MUST_USE struct sift_error *archive_add(struct archive_writer *writer,
					const struct archive_member *member);
MUST_USE struct sift_error *archive_finish(struct archive_writer *writer);
void archive_writer_destroy(struct archive_writer *writer);

/* Of a regular file, compressed or not. */
bool archive_is_one(int fd);
/* Into an empty folder. Only plain files with the expected names are made, and none outside it. */
MUST_USE struct sift_error *archive_unpack(int fd, int folder);
