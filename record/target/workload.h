/* The command to measure. It is forked first, and waits to exec until all is ready for it. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

/* The command's standard streams. */
enum streams {
	STREAMS_OURS,
	STREAMS_STDOUT_TO_STDERR,
	STREAMS_NONE, /* all are /dev/null */
};

struct workload {
	pid_t pid; /* 0: there is none */
	const char *name;
	int channel;
	bool started, ended;
	int status; /* as a shell gives it */
	struct rusage usage;
};

MUST_USE struct sift_error *workload_fork(struct workload *workload, char *const *command,
					  enum streams streams);
/* Returns once the exec has happened, or failed. */
MUST_USE struct sift_error *workload_start(struct workload *workload);
/* Doesn't wait. */
bool workload_has_ended(struct workload *workload);
void workload_wait(struct workload *workload);
/* Asks it to end, and after a while makes it. */
void workload_stop(struct workload *workload);
void workload_destroy(struct workload *workload);
