/* Opens what a user named as a recording, and says what it is if it is not one. */
#pragma once

#include <time.h>

#include "base/error.h"
#include "format/source.h"

struct input {
	struct byte_source source; /* a pipe's header has been read from it */
	bool seekable, is_pipe_mode, swapped, is_directory;
	time_t modified;
};

/*
 * A file-mode recording that arrives through a pipe, and one that is compressed as a whole, are
 * first copied to a temporary file. Even after an error, the caller destroys input->source.
 */
MUST_USE struct sift_error *input_open_source(struct input *input, struct byte_source source);
/* `path` is "-" for stdin. */
MUST_USE struct sift_error *input_open(struct input *input, const char *path);
