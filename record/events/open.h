/* perf_event_open, with perf's fallbacks and errors that say what to do. */
#pragma once

#include <sys/types.h>

#include "record/events/spec.h"

/* Where a counter counts. */
struct site {
	pid_t tid;     /* -1: every task */
	int cpu;       /* -1: every CPU */
	int cgroup_fd; /* -1: none */
};

/* A descriptor, or -1 with errno. */
int event_open(const struct attr *attr, struct site site, int group_fd);
/* Why event_open() failed with this errno. */
MUST_USE struct sift_error *event_open_error(const struct event_spec *spec, struct site site,
					     int errnum);
/* Does this errno mean that the machine has no such event? */
bool event_is_unsupported(int errnum);

/* `filter` is in the kernel's own syntax, or NULL. */
MUST_USE struct sift_error *event_filter_tracepoint(int fd, const char *filter);

struct fallbacks {
	bool to_cpu_clock; /* in: may cycles become cpu-clock? */
	bool used_cpu_clock, left_out_kernel;
};

/*
 * Tries the event at a site, and changes it until it opens: less precision, fewer features of newer
 * kernels, user space only. On failure the error's errnum is the kernel's.
 */
MUST_USE struct sift_error *event_negotiate(struct event_spec *spec, struct site site,
					    struct fallbacks *fallbacks);
