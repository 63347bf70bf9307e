/*
 * A shared counter. An event's leader is one kernel counter for each CPU, and the programs that
 * credit it to its followers. It belongs to no process: each follower holds it, and the last ends
 * it.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vec.h"
#include "bpf/count.h"

struct leader;

struct followed_tasks {
	u32_vec pids, tids;
	bool from_exec, inherit;
};

/*
 * Some kernels don't let BPF read how long a counter has run. It could then be multiplexed without
 * our knowing, so it must be pinned. This loads a program to find out, so keep the answer.
 */
bool counter_must_be_pinned(void);

struct leader_options {
	const char *attr_map; /* NULL: share with no other process */
	const struct perf_event_attr *attr;
	size_t attr_size;
	const u32_vec *cpus;		    /* on which a new leader counts */
	const struct followed_tasks *tasks; /* NULL: follow whole CPUs */
	/* Opens the event on a CPU, if there is no leader yet. */
	struct sift_error *(*open)(const void *context, int cpu, bool pinned, int *fd);
	const void *context;
	bool pinned; /* see counter_must_be_pinned() */
};

MUST_USE struct sift_error *leader_follow(struct leader **result,
					  const struct leader_options *options);
/* Adds to the tasks that it follows. */
MUST_USE struct sift_error *leader_follow_more(struct leader *leader, const char *attr_map,
					       const struct followed_tasks *tasks);
/* What we follow has counted on a CPU, from an arbitrary start. */
MUST_USE struct sift_error *leader_read(const struct leader *leader, uint32_t cpu,
					struct count *count);
/* Tasks that should have been followed, but for which the kernel had no memory. */
uint64_t leader_missed_tasks(const struct leader *leader);
/* Its map of counters, for other programs to read. */
int leader_events_fd(const struct leader *leader);
void leader_close(struct leader *leader);
