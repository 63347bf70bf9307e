/* Opens what a user named as a recording, and says what it is if it is not one. */
#pragma once

#include <time.h>

#include "base/error.h"

struct input {
	int fd; /* a pipe's header has been read from it */
	bool seekable, is_pipe_mode, swapped, is_directory;
	time_t modified;
};

/*
 * `path` is "-" for stdin. A file-mode recording that arrives through a pipe, and one that is
 * compressed as a whole, are first copied to a temporary file.
 */
MUST_USE struct sift_error *input_open(struct input *input, const char *path);
