/* perf_event_open, with errors that say what to do. */
#pragma once

#include <sys/types.h>

#include "record/events/spec.h"

/* Where a counter counts. */
struct counter_site {
	pid_t tid;     /* -1: every task */
	int cpu;       /* -1: every CPU */
	int cgroup_fd; /* -1: none */
};

/* A descriptor, or -1 with errno. */
int event_open(const struct attr *attr, struct counter_site site, int group_fd);
/* Why event_open() failed with this errno. */
MUST_USE struct sift_error *event_open_error(const struct event_spec *spec,
					     struct counter_site site, int errnum);
/* The same, where the caller knows the reason. */
MUST_USE struct sift_error *event_error(const struct event_spec *spec, int errnum,
					const char *reason);
/* Does this errno mean that the machine has no such event? */
bool event_is_unsupported(int errnum);

/* `filter` is in the kernel's own syntax, or NULL. So may be `tracepoint`, the event's. */
MUST_USE struct sift_error *event_filter_tracepoint(int fd, const char *tracepoint,
						    const char *filter);
