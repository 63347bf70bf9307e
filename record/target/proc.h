/* What /proc and /sys say about tasks and CPUs. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vec.h"

#define COMM_BYTES 16

struct task_status {
	pid_t pid, parent, inner_pid; /* inner: in its own pid namespace */
	uid_t uid;
	gid_t gid;
	bool is_zombie, is_running; /* the second also if it only waits for a CPU */
	char comm[COMM_BYTES];
};

/* False if the task is gone. */
MUST_USE bool proc_status(pid_t tid, struct task_status *status);
/* These append. */
void proc_processes(u32_vec *pids);
void proc_threads(pid_t pid, u32_vec *tids);
void proc_online_cpus(u32_vec *cpus);

/* In a new pid namespace, /proc may still be the old one's, whose numbers mean other tasks. */
MUST_USE struct sift_error *proc_require_own(void);

/* Our resource limits at some moment. Their guard puts them back. */
struct limits {
	struct rlimit of[RLIM_NLIMITS];
};

struct limits proc_limits(void);
void limits_destroy(const struct limits *limits);
/* As far as we may. A command inherits it, so fork that first, or once the limits are back. */
void proc_raise_file_limit(void);

/* By name or number. */
MUST_USE struct sift_error *user_find(const char *name, uid_t *user);
