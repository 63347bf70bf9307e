#include "record/stat/tools.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/target/usage.h"

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

/* A process's own account has a child's time only once it has waited for that. */
static struct usage usage_below(uint32_t pid)
{
	scoped(memory) u32_vec below = {};
	struct process_usage child;
	struct usage sum = {};

	processes_below(&(u32_vec){&pid, 1}, &below);
	vec_each(each, &below)
		if (usage_of_task(*each, true, &child))
			sum = usage_plus(sum, usage_plus(child.own, child.reaped));
	return sum;
}

static bool find_usage(struct tool_subject subject, const struct target *target,
		       struct usage *usage)
{
	const struct workload *command = &target->workload;
	const bool is_process = subject.is_process || !subject.task;
	const uint32_t id = (uint32_t)(subject.task ?: command->pid);
	struct process_usage task;

	if (subject.cgroup)
		*usage = usage_of_cgroups(&target->cgroup_root,
					  &(cgroup_vec){(struct cgroup *)subject.cgroup, 1});
	else if (subject.cpu >= 0)
		*usage = usage_of_cpus(&(u32_vec){&(uint32_t){(uint32_t)subject.cpu}, 1});
	else if (!subject.task && command->ended)
		*usage = (struct usage){timeval_ns(command->usage.ru_utime),
					timeval_ns(command->usage.ru_stime)};
	else if (usage_of_task(id, is_process, &task))
		*usage = is_process ? usage_plus(usage_plus(task.own, task.reaped), usage_below(id))
				    : task.own;
	else
		return false;
	return true;
}

bool tool_read(enum tool_event tool, struct tool_subject subject, const struct target *target,
	       struct count *count)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct usage usage = {};

	if (tool != TOOL_DURATION && !find_usage(subject, target, &usage))
		return false;
	*count = (struct count){tool == TOOL_DURATION	 ? now
				: tool == TOOL_USER_TIME ? usage.user_ns
							 : usage.kernel_ns,
				now, now};
	return true;
}
