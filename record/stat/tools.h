/* The events that no counter is behind: the time that has passed, and the scheduler's account. */
#pragma once

#include "record/stat/counts.h"

/* Whose time it is. With none of these, the command's. */
struct tool_subject {
	int cpu;		     /* or -1 */
	const struct cgroup *cgroup; /* or NULL */
	pid_t task;		     /* or 0 */
	bool is_process;
};

/* As a counter that has always run. False if the subject is gone. */
MUST_USE bool tool_read(enum tool_event tool, struct tool_subject subject,
			const struct target *target, struct count *count);
