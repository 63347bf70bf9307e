#include "record/target/target.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "record/target/proc.h"
#include "record/target/usage.h"

#define LIVENESS_INTERVAL_NS (50 * NS_PER_MS)

COMPARISON(ascending, uint32_t)
{
	return COMPARE(*a, *b);
}

static void sort_unique(u32_vec *numbers)
{
	size_t kept = 0;

	vec_sort(numbers, ascending);
	vec_each(number, numbers)
		if (!kept || numbers->items[kept - 1] != *number)
			numbers->items[kept++] = *number;
	numbers->count = kept;
}

static struct sift_error *choose_tasks(const char *list, bool whole_processes, u32_vec *tasks)
{
	scoped(strings) string_vec words = {};

	split(list, ",", &words);
	if (!words.count)
		return error_usage("the list of tasks is empty");
	TRY(proc_require_own());
	vec_each(word, &words) {
		struct task_status status;
		uint64_t id;

		if (!parse_u64(*word, &id) || !id || id > INT32_MAX)
			return error_usage("'%s' is not a process or thread id", *word);
		if (!proc_status((pid_t)id, &status))
			return error_new("there is no %s %s",
					 whole_processes ? "process" : "thread", *word);
		vec_push(tasks, whole_processes ? (uint32_t)status.pid : (uint32_t)id);
	}
	sort_unique(tasks);
	return NULL;
}

static struct sift_error *choose_cpus(struct target *target, const char *list)
{
	scoped(memory) u32_vec online = {};

	proc_online_cpus(list ? &online : &target->cpus);
	if (list && (!parse_ranges(list, UINT16_MAX, &target->cpus) || !target->cpus.count))
		return error_usage("'%s' is not a list of CPUs, such as 0,2-3", list);
	sort_unique(&target->cpus);
	vec_each(cpu, &target->cpus)
		if (list && (!online.items ||
			     !bsearch(cpu, online.items, online.count, sizeof(*cpu), ascending)))
			return error_new("CPU %u is not online. See /sys/devices/system/cpu/online",
					 *cpu);
	return NULL;
}

static void add_descendants(u32_vec *pids)
{
	scoped(memory) u32_vec below = {};

	processes_below(pids, &below);
	vec_each(pid, &below)
		vec_push(pids, *pid);
	sort_unique(pids);
}

static struct sift_error *choose(struct target *target, const struct target_options *options)
{
	bool on_tasks = options->pids || options->tids || options->user;

	if (options->delay_ms == ENDLESS_DELAY_MS && !options->remote)
		return error_usage("with -D -1, nothing is measured until a command says so. Give "
				   "--control too, or give a delay in ms");
	if (on_tasks && (options->all_cpus || options->cgroups))
		return error_usage(
			"-p, -t and -u choose tasks, and -a and -G choose whole CPUs. Use "
			"one kind");
	target->kind =
		on_tasks ? TARGET_TASKS
		: options->all_cpus || options->cpus || options->cgroups || !*options->command
			? TARGET_CPUS
			: TARGET_COMMAND;
	TRY(choose_cpus(target, options->cpus));
	if (options->pids)
		TRY(choose_tasks(options->pids, true, &target->pids));
	if (options->children && !options->pids)
		return error_usage("--children adds those of the processes that -p names. A "
				   "command's are followed anyway");
	/* The run lasts as long as any of these, though their parents end. */
	if (options->children)
		add_descendants(&target->pids);
	if (options->tids)
		TRY(choose_tasks(options->tids, false, &target->tids));
	target->has_user = options->user != NULL;
	if (options->user)
		TRY(user_find(options->user, &target->user) ?: proc_require_own());
	if (options->cgroups) {
		TRY(cgroup_root_find(&target->cgroup_root));
		TRY(cgroup_select(&target->cgroup_root, options->cgroups, options->cgroup_patterns,
				  &target->cgroups));
	}
	return NULL;
}

struct sift_error *target_open(struct target *target, const struct target_options *options)
{
	*target = (struct target){.options = options, .deadline_ns = UINT64_MAX};
	TRY(choose(target, options));
	if (*options->command)
		TRY(workload_fork(&target->workload, options->command, options->streams));
	options->control->reach_stage(options->control, RUN_BEGUN);
	return NULL;
}

struct sift_error *target_take_all_tasks(struct target *target)
{
	target->kind = TARGET_TASKS;
	target->has_user = target->has_all_users = true;
	return proc_require_own();
}

void target_processes(const struct target *target, u32_vec *pids)
{
	vec_append(pids, &target->pids);
	if (target->options->children)
		add_descendants(pids);
}

bool target_list_processes(const struct target *target, struct process_list *list)
{
	/* The second finds a child that was born after the first list, and before its parent was
	 * followed. */
	if (list->passes == (target->options->children ? 2 : 1))
		return false;
	list->passes++;
	list->pids.count = 0;
	target_processes(target, &list->pids);
	return true;
}

void target_threads(const struct target *target, u32_vec *tids)
{
	scoped(memory) u32_vec chosen = {};
	scoped(memory) u32_vec all = {};
	struct task_status status;

	vec_append(tids, &target->tids);
	target_processes(target, &chosen);
	vec_each(pid, &chosen)
		proc_threads((pid_t)*pid, tids);
	if (target->has_user)
		proc_processes(&all);
	vec_each(pid, &all)
		if ((pid_t)*pid != getpid() && proc_status((pid_t)*pid, &status) &&
		    (target->has_all_users || status.uid == target->user))
			proc_threads((pid_t)*pid, tids);
	sort_unique(tids);
}

void target_named_processes(const struct target *target, u32_vec *pids)
{
	struct task_status status;

	vec_append(pids, &target->pids);
	vec_each(tid, &target->tids)
		if (proc_status((pid_t)*tid, &status))
			vec_push(pids, (uint32_t)status.pid);
}

void target_heirs(const struct target *target, u32_vec *tids)
{
	scoped(memory) u32_vec pids = {};

	if (target->kind == TARGET_COMMAND && target->workload.ended)
		return;
	if (target->has_user)
		target_threads(target, tids);
	target_named_processes(target, &pids);
	/* Its descendants are among these. Their parents don't tell which, as an orphan has a new
	 * one. */
	processes_since_us(&pids);
	vec_each(pid, &pids)
		proc_threads((pid_t)*pid, tids);
}

struct sift_error *target_start(struct target *target)
{
	if (target->options->timeout_ms)
		target->deadline_ns =
			clock_ns(CLOCK_MONOTONIC) + target->options->timeout_ms * NS_PER_MS;
	return workload_start(&target->workload);
}

static void take_requests(struct target *target)
{
	const struct control *control = target->options->control;
	const struct requests requests = control->take_requests(control);

	target->wants_switch |= requests.switch_output;
	target->interrupted |= requests.stop;
	workload_has_ended(&target->workload);
}

static bool any_alive(const u32_vec *tasks, bool whole_processes)
{
	vec_each(task, tasks) {
		scoped(memory) u32_vec threads = {};
		struct task_status status;

		if (!proc_status((pid_t)*task, &status))
			continue;
		/* A leader that has exited stays a zombie while its other threads run. */
		if (status.is_zombie && whole_processes)
			proc_threads((pid_t)*task, &threads);
		if (!status.is_zombie || threads.count > 1)
			return true;
	}
	return false;
}

void target_wait(struct target *target, struct pollfd *fds, size_t count, uint64_t until_ns)
{
	bool watches_tasks = (target->pids.count || target->tids.count) && !target->has_user;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	until_ns = MIN(until_ns, target->deadline_ns);
	until_ns = MIN(until_ns, now + (watches_tasks ? LIVENESS_INTERVAL_NS : 3600 * NS_PER_S));

	uint64_t wait_ns = until_ns > now ? until_ns - now : 0;

	fds[0] = (struct pollfd){.fd = target->options->control->fd, .events = POLLIN};
	ppoll(fds, count,
	      &(struct timespec){(time_t)(wait_ns / NS_PER_S), (long)(wait_ns % NS_PER_S)}, NULL);
	if (fds[0].revents)
		take_requests(target);
	now = clock_ns(CLOCK_MONOTONIC);
	target->timed_out = now >= target->deadline_ns;
	if (watches_tasks && now - target->checked_ns >= LIVENESS_INTERVAL_NS) {
		target->checked_ns = now;
		target->gone = !any_alive(&target->pids, true) && !any_alive(&target->tids, false);
	}
}

bool target_is_running(const struct target *target)
{
	return !target->interrupted && !target->timed_out && !target->gone &&
	       !target->workload.ended;
}

void target_sleep(struct target *target, uint64_t until_ns)
{
	struct pollfd own;

	while (target_is_running(target) && clock_ns(CLOCK_MONOTONIC) < until_ns)
		target_wait(target, &own, 1, until_ns);
}

int target_finish(struct target *target)
{
	/* A status that our own stopping of the command caused is not the command's. */
	bool ended_by_itself = target->workload.ended && !target->interrupted;
	const struct control *control = target->options->control;

	workload_stop(&target->workload);
	take_requests(target);
	if (target->interrupted)
		control->reach_stage(control, RUN_CUT_SHORT);
	return ended_by_itself ? target->workload.status : 0;
}

void target_destroy(struct target *target)
{
	if (!target->options)
		return;
	workload_destroy(&target->workload);
	vec_free(&target->cpus);
	vec_free(&target->pids);
	vec_free(&target->tids);
	cgroups_destroy(&target->cgroups);
	cgroup_root_destroy(&target->cgroup_root);
	target->options = NULL;
}
