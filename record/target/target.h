/* Whom to measure, and for how long: the same for record, stat and trace. */
#pragma once

#include <poll.h>
#include <unistd.h>

#include "base/remarks.h"
#include "record/target/cgroup.h"
#include "record/target/control.h"
#include "record/target/workload.h"

/* -D -1: the delay lasts until a command ends it. */
#define ENDLESS_DELAY_MS (UINT64_MAX / NS_PER_MS / 2)

struct target_options {
	char *const *command; /* ends in NULL, and may be empty */
	const char *pids, *tids, *cpus, *user, *cgroups;
	bool all_cpus, no_inherit;
	bool children;	      /* of `pids`, that already run */
	bool cgroup_patterns; /* `cgroups` may hold regular expressions */
	enum streams streams;
	uint64_t delay_ms, timeout_ms;
	const char *remote; /* the argument of --control; or NULL */
	const struct control *control;
	struct remarks remarks; /* of the whole run */
};

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS, /* -p, -t or -u */
	TARGET_CPUS,  /* -a, -C or -G */
};

struct target {
	const struct target_options *options;
	enum target_kind kind;
	u32_vec cpus, pids, tids;
	bool has_user, has_all_users;
	uid_t user;
	struct cgroup_root cgroup_root;
	cgroup_vec cgroups;
	struct workload workload;

	uint64_t deadline_ns, checked_ns;
	bool interrupted; /* by request, or by whoever sets this */
	bool timed_out, gone;
	bool wants_switch; /* of the output, by request */
};

struct process_list {
	u32_vec pids;
	unsigned int passes;
};

static inline void process_list_destroy(struct process_list *list)
{
	vec_free(&list->pids);
}

/* Forks the command, if there is one. From here on, the control is heeded. */
MUST_USE struct sift_error *target_open(struct target *target,
					const struct target_options *options);
/* Makes whole CPUs into all the tasks that there are, as far as they may be measured. */
MUST_USE struct sift_error *target_take_all_tasks(struct target *target);
/* Appends those of -p. --children adds what is below them now, so ask as late as you can. */
void target_processes(const struct target *target, u32_vec *pids);
/* The same, for a caller that follows them and what they make from then on: it does so with each
 * list, until this gives false. */
bool target_list_processes(const struct target *target, struct process_list *list);
/* Appends those that -p names, and those to which the threads of -t belong. */
void target_named_processes(const struct target *target, u32_vec *pids);
/* Of TARGET_TASKS: appends the threads that there are now. */
void target_threads(const struct target *target, u32_vec *tids);
/* Appends the threads that may have inherited its events by now, and some others. None once its
 * command has ended. */
void target_heirs(const struct target *target, u32_vec *tids);
/* Lets the command exec, and starts the timeout. */
MUST_USE struct sift_error *target_start(struct target *target);
/* Waits for `fds`, the end of the run or `until_ns`. fds[0] is the target's own. */
void target_wait(struct target *target, struct pollfd *fds, size_t count, uint64_t until_ns);
/* Until then, or the end of the run. */
void target_sleep(struct target *target, uint64_t until_ns);
bool target_is_running(const struct target *target);
/* Stops the command if it still runs, and gives our exit status. */
int target_finish(struct target *target);
void target_destroy(struct target *target);
