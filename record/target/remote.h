/*
 * --control, as perf has it: another program steers the run with lines of text through a FIFO or a
 * descriptor, and may be told through a second one when each has been obeyed.
 */
#pragma once

#include "base/error.h"
#include "base/remarks.h"

#define REMOTE_LINE_BYTES 512

enum remote_verb {
	REMOTE_ENABLE,
	REMOTE_DISABLE,
	REMOTE_SNAPSHOT,
	REMOTE_STOP,
	REMOTE_EVLIST,
	REMOTE_PING,
	REMOTE_UNKNOWN,
};

struct remote_command {
	enum remote_verb verb;
	const char *argument; /* or NULL; of an unknown command, all of it */
};

struct remote {
	bool is_open;
	int fd, ack_fd; /* each may be -1 */
	char text[REMOTE_LINE_BYTES], line[REMOTE_LINE_BYTES];
	size_t size; /* of `text`, which is what has come and was not yet taken */
};

/* "fifo:CONTROL[,ACK]" or "fd:CONTROL[,ACK]". */
MUST_USE struct sift_error *remote_open(struct remote *remote, const char *text);
/* Without waiting. False if none has come. It lasts until the next. */
bool remote_next(struct remote *remote, struct remote_command *command);
void remote_acknowledge(const struct remote *remote);
void remote_destroy(struct remote *remote);

/* To poll; or -1. */
static inline int remote_fd(const struct remote *remote)
{
	return remote->is_open ? remote->fd : -1;
}
