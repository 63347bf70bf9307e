/*
 * Where a recording goes. A file has no name, or a temporary one, until it is committed, so a run
 * that fails before then leaves what was there. Only its owner may read it.
 */
#pragma once

#include "base/error.h"
#include "format/sink.h"

struct destination {
	int fd; /* -1 with a queue */
	struct queue *queue;
	bool is_stream; /* stdout, a FIFO, a device or a queue */
	bool is_unnamed;
	char *path, *temporary;
};

/* `path` is "-" for stdout. A terminal is refused. */
MUST_USE struct sift_error *destination_open(struct destination *destination, const char *path);
/* As perf names the files of --switch-output: PATH.YYYYMMDDhhmmsscc, one that is free. To be freed.
 * NULL without memory. */
char *destination_timestamped(const char *path);
/* The queue stays the caller's, who also ends its writing. */
void destination_open_queue(struct destination *destination, struct queue *queue);

static inline struct byte_sink destination_sink(const struct destination *destination)
{
	return (struct byte_sink){destination->fd, destination->queue};
}

/* What has this name, if anything, becomes PATH.old and takes its saved objects along. */
MUST_USE struct sift_error *destination_set_aside(const char *path);
/*
 * Gives the file its name. What had that name is replaced, or if `keep_old`, set aside.
 */
MUST_USE struct sift_error *destination_commit(struct destination *destination, bool keep_old);
void destination_destroy(struct destination *destination);
bool destination_is_stdout(const char *path);
/* Is it a pipe, a device or stdout? */
bool destination_would_stream(const char *path);
