/*
 * Where a recording goes. A file has no name, or a temporary one, until it is committed, so a run
 * that fails before then leaves what was there. Only its owner may read it.
 */
#pragma once

#include "base/error.h"

struct destination {
	int fd;
	bool is_stream; /* stdout, a FIFO or a device */
	bool is_unnamed;
	char *path, *temporary;
};

/* `path` is "-" for stdout. A terminal is refused. */
MUST_USE struct sift_error *destination_open(struct destination *destination, const char *path);
/* Gives the file its name. What had that name is replaced, or becomes PATH.old if `keep_old`. */
MUST_USE struct sift_error *destination_commit(struct destination *destination, bool keep_old);
void destination_destroy(struct destination *destination);
