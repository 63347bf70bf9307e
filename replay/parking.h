/*
 * There may be more inputs than descriptors. So one whose header has been read may give its
 * descriptor up, and open its file again when its turn comes.
 */
#pragma once

#include <sys/stat.h>

#include "format/reader.h"

struct parking {
	const char *path; /* NULL: it is not parked */
	dev_t device;
	ino_t inode;
};

/* Only if descriptors run short, as an open file can be read even when its recorder removes it. */
void parking_enter(struct parking *parking, struct reader *reader, const char *path);
MUST_USE struct sift_error *parking_leave(struct parking *parking, struct reader *reader);
