#include "record/stat/shared.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "bpf/filesystem.h"
#include "record/advice.h"
#include "record/target/proc.h"

#define DEFAULT_ATTR_MAP BPFFS_PATH "/perfsift_attr_map"

static struct sift_error *open_on_cpu(const void *context, int cpu, bool pinned, int *fd)
{
	const struct event_spec *spec = context;
	struct counter_site site = {-1, cpu, -1};
	struct attr attr = spec->attr;

	attr.is.pinned |= pinned;
	*fd = event_open(&attr, site, -1);
	return *fd < 0 ? event_open_error(spec, site, errno) : NULL;
}

static struct sift_error *follow(struct leader **leader, struct event_spec spec,
				 const char *attr_map, const struct followed_tasks *tasks,
				 bool pinned)
{
	scoped(memory) u32_vec online = {};

	/* Whom we follow is no business of the counter's, or it could not be shared. */
	spec.attr.is.disabled = spec.attr.is.inherit = spec.attr.is.enable_on_exec = 0;
	spec.attr.is.read_format = 0;
	spec.leader = NO_LEADER;
	proc_online_cpus(&online);

	struct sift_error *error = leader_follow(
		leader,
		&(struct leader_options){attr_map, &spec.attr.is, sizeof(spec.attr),
					 spec.has_cpus && !spec.pmu_by_cpu ? &spec.cpus : &online,
					 tasks, open_on_cpu, &spec, pinned});

	return error ? error_context(error, "'%s'", spec.name) : NULL;
}

static struct sift_error *open_cgroups(struct shared *shared)
{
	const struct target *target = shared->target;
	scoped(event_specs) event_specs trigger = {};
	scoped(memory) u64_vec ids = {};

	vec_each(cgroup, &target->cgroups)
		vec_push(&ids, cgroup->id);
	TRY(cgroup_counter_open(&shared->cgroups,
				&(struct cgroup_counter_options){
					shared->leaders.items, (uint32_t)shared->leaders.count,
					&ids, target->cgroup_root.is_v1, shared->pinned}));
	TRY(event_specs_parse(&trigger, "cgroup-switches/period=1/"));
	vec_each(cpu, &target->cpus) {
		vec_push(&shared->switch_fds, -1);
		TRY(open_on_cpu(trigger.items, (int)*cpu, false, &vec_last(&shared->switch_fds)));
		TRY(cgroup_counter_attach(shared->cgroups, vec_last(&shared->switch_fds)));
	}
	return NULL;
}

static struct sift_error *open_programs(struct shared *shared, const u32_vec *ids)
{
	shared->program_count = ids->count;
	vec_each(leader, &shared->leaders) {
		vec_each(id, ids) {
			vec_push(&shared->programs, NULL);
			if (*leader)
				TRY(program_counter_open(&vec_last(&shared->programs), *id, *leader,
							 shared->pinned));
		}
	}
	return NULL;
}

static const char *choose_attr_map(const struct stat_options *options, bool first_run)
{
	if (options->attr_map || succeeded(require_bpffs(BPFFS_PATH)))
		return options->attr_map ?: DEFAULT_ATTR_MAP;
	if (first_run && !geteuid())
		remark(&options->target.remarks,
		       "no BPF filesystem is mounted, so the counters are not shared with other "
		       "processes. "
		       "To share them: sudo mount -t bpf bpf " BPFFS_PATH);
	return NULL;
}

static void followed_tasks_destroy(struct followed_tasks *tasks)
{
	vec_free(&tasks->pids);
	vec_free(&tasks->tids);
}

static void choose_tasks(const struct target *target, struct followed_tasks *tasks)
{
	tasks->inherit = !target->options->no_inherit;
	tasks->from_exec = target->kind == TARGET_COMMAND;
	if (target->kind == TARGET_COMMAND)
		vec_push(&tasks->tids, (uint32_t)target->workload.pid);
	vec_each(pid, &target->pids)
		vec_push(&tasks->pids, *pid);
	vec_each(tid, &target->tids)
		vec_push(&tasks->tids, *tid);
	if (target->has_user)
		target_threads(target, &tasks->tids);
}

static bool is_shared(const struct stat_options *options, const struct counts *counts, size_t event)
{
	return options->events.items[event].shared_counter && !counts->unsupported.items[event];
}

static struct sift_error *follow_threads_apart(struct shared *shared,
					       const struct stat_options *options, size_t event,
					       const char *attr_map)
{
	for (size_t i = 0; i < shared->threads.count; i++) {
		const struct followed_tasks one = {.tids = {&shared->threads.items[i], 1},
						   .inherit = !options->target.no_inherit};
		struct sift_error *error =
			follow(&shared->leaders.items[i * shared->events + event],
			       options->events.items[event], attr_map, &one, shared->pinned);

		if (error)
			return error_advise(
				error, "With --per-thread, each thread is a follower of its own");
	}
	return NULL;
}

/* Those that were born while the programs loaded. */
static struct sift_error *follow_new_children(const struct shared *shared, const char *attr_map,
					      bool inherit)
{
	scoped(process_list) struct process_list list = {};

	while (target_list_processes(shared->target, &list)) {
		const struct followed_tasks tasks = {.pids = list.pids, .inherit = inherit};

		vec_each(leader, &shared->leaders)
			if (*leader)
				TRY(leader_follow_more(*leader, attr_map, &tasks));
	}
	return NULL;
}

static struct sift_error *open_all(struct shared *shared, const struct stat_options *options,
				   const struct counts *counts)
{
	scoped(followed_tasks) struct followed_tasks tasks = {};
	const char *attr_map = choose_attr_map(options, counts->elapsed_ns.runs == 0);
	bool on_tasks = shared->target->kind != TARGET_CPUS;

	choose_tasks(shared->target, &tasks);
	proc_raise_file_limit();
	shared->pinned = counter_must_be_pinned();
	remark_verbose(&options->target.remarks, "shared counters meet at %s, and are %s",
		       attr_map ?: "no place",
		       shared->pinned
			       ? "pinned, as this kernel doesn't let BPF read their running time"
			       : "not pinned");
	for (size_t i = 0; i < options->events.count; i++)
		if (is_shared(options, counts, i))
			TRY(shared->threads.count
				    ? follow_threads_apart(shared, options, i, attr_map)
				    : follow(&shared->leaders.items[i], options->events.items[i],
					     attr_map, on_tasks ? &tasks : NULL, shared->pinned));
	if (options->target.children && !shared->threads.count)
		TRY(follow_new_children(shared, attr_map, tasks.inherit));
	return shared->target->cgroups.count ? open_cgroups(shared)
					     : open_programs(shared, &options->program_ids);
}

struct sift_error *shared_open(struct shared *shared, const struct stat_options *options,
			       const struct counts *counts, const struct target *target)
{
	bool any = false;

	shared->target = target;
	shared->events = options->events.count;
	for (size_t i = 0; i < options->events.count; i++)
		any |= is_shared(options, counts, i);
	if (any && options->aggregation == AGGREGATE_THREAD)
		target_threads(target, &shared->threads);
	vec_extend(&shared->leaders, shared->events * MAX(shared->threads.count, 1));

	struct sift_error *error = any ? open_all(shared, options, counts) : NULL;

	return error && error->errnum ? advice_on_bpf(error, "a shared counter") : error;
}

struct sift_error *shared_flush(const struct shared *shared)
{
	vec_each(cpu, &shared->target->cpus)
		if (shared->cgroups)
			TRY(cgroup_counter_flush(shared->cgroups, *cpu));
	return NULL;
}

struct sift_error *shared_read(const struct shared *shared, struct shared_gauge gauge,
			       struct count *count)
{
	*count = (struct count){};
	if (shared->cgroups)
		*count =
			cgroup_counter_total(shared->cgroups, gauge.cpu, gauge.cgroup, gauge.event);
	else if (!shared->program_count)
		return leader_read(
			shared->leaders.items[gauge.thread * shared->events + gauge.event],
			gauge.cpu, count);
	for (size_t i = 0; i < shared->program_count; i++)
		count_add(count,
			  program_counter_total(
				  shared->programs.items[gauge.event * shared->program_count + i],
				  gauge.cpu));
	return NULL;
}

struct sift_error *shared_check(const struct shared *shared)
{
	vec_each(leader, &shared->leaders)
		if (*leader && leader_missed_tasks(*leader))
			return error_new("the counts are too low: the kernel had no memory to "
					 "follow %" PRIu64 " tasks. Count without BPF",
					 leader_missed_tasks(*leader));
	return NULL;
}

void shared_destroy(struct shared *shared)
{
	vec_each(fd, &shared->switch_fds)
		fd_destroy(fd);
	vec_each(program, &shared->programs)
		program_counter_close(*program);
	cgroup_counter_close(shared->cgroups);
	vec_each(leader, &shared->leaders)
		leader_close(*leader);
	vec_free(&shared->switch_fds);
	vec_free(&shared->programs);
	vec_free(&shared->leaders);
	vec_free(&shared->threads);
}
