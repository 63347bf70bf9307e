#include "record/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/cpus.h"
#include "base/file.h"
#include "format/attr_print.h"
#include "format/cursor.h"
#include "record/target/anchors.h"
#include "record/target/attach.h"
#include "record/target/proc.h"

/* An old state outlasts a round only in a newborn that is itself cloning during the next one. */
#define MAX_ANCHORED_ROUNDS 4

struct counter_site counters_trial_site(const struct target *target, bool per_cpu)
{
	struct counter_site site = {target->kind == TARGET_CPUS ? -1 : 0, -1, -1};

	if (per_cpu || target->kind == TARGET_CPUS)
		site.cpu = (int)target->cpus.items[0];
	return site;
}

/* Does the event open as a leader of its own, where it didn't in its group? */
static bool leave_weak_group(struct event_spec *spec, int errnum)
{
	if (!spec->weak_group || spec->leader == NO_LEADER ||
	    (errnum != EINVAL && errnum != ENOSPC))
		return false;
	spec->leader = NO_LEADER;
	return true;
}

static int open_in_group(const struct counters *counters, const struct event_spec *spec,
			 struct counter_site site, const int *fds)
{
	struct attr attr = spec->attr;

	if (spec->leader == NO_LEADER)
		return event_open(&attr, site, -1);
	/* A member counts whenever its leader does. */
	if (fds[spec->leader] >= 0) {
		attr.is.disabled = attr.is.enable_on_exec = 0;
	} else if (!counters->specs->items[spec->leader].skipped) {
		errno = ESRCH;
		return -1;
	}
	return event_open(&attr, site, fds[spec->leader]);
}

static struct sift_error *open_at(struct counters *counters, struct counter_site site,
				  uint32_t cgroup)
{
	scoped(memory) int *fds = xcalloc(counters->specs->count, sizeof(*fds));

	for (uint32_t i = 0; i < counters->specs->count; i++) {
		struct event_spec *spec = &counters->specs->items[i];

		fds[i] = -1;
		if (spec->skipped || !event_spec_counts_on(spec, site.cpu) ||
		    (spec->only_cgroup &&
		     spec->only_cgroup != counters->target->cgroups.items[cgroup].id))
			continue;
		fds[i] = open_in_group(counters, spec, site, fds);
		if (fds[i] < 0 && leave_weak_group(spec, errno))
			fds[i] = open_in_group(counters, spec, site, fds);
		/* Some of a user's tasks, those that run setuid programs, are not theirs to
		 * measure. */
		if (fds[i] < 0 &&
		    (errno == ESRCH || (errno == EACCES && counters->target->has_user)))
			continue;
		if (fds[i] < 0)
			return event_open_error(spec, site, errno);
		vec_push(&counters->all,
			 (struct counter){fds[i], i, cgroup, site.tid, site.cpu, 0});
		if (ioctl(fds[i], PERF_EVENT_IOC_ID, &vec_last(&counters->all).id) < 0)
			return error_os(errno, "can't identify the event '%s'", spec->name);
		if (counters->prepare)
			TRY(counters->prepare(counters->context, &vec_last(&counters->all)));
	}
	return NULL;
}

static struct sift_error *open_on_cpus(struct counters *counters, pid_t tid, int cgroup_fd,
				       uint32_t cgroup)
{
	vec_each(cpu, &counters->target->cpus)
		TRY(open_at(counters, (struct counter_site){tid, (int)*cpu, cgroup_fd}, cgroup));
	return NULL;
}

static struct anchors anchors_for(const event_specs *specs)
{
	struct anchors anchors = {};

	vec_each(spec, specs)
		anchors.with_hardware |= spec->pmu_kind == PMU_CORE && !spec->skipped;
	return anchors;
}

static bool any_grouped(const event_specs *specs)
{
	vec_each(spec, specs)
		if (spec->leader != NO_LEADER && !spec->skipped)
			return true;
	return false;
}

static struct sift_error *open_task(void *context, pid_t tid)
{
	struct counters *counters = context;
	scoped(anchors) struct anchors anchors = anchors_for(counters->specs);

	if (counters->target->kind == TARGET_TASKS && any_grouped(counters->specs))
		anchors_drop_on(&anchors, tid);
	if (counters->per_cpu || counters->target->options->cpus)
		return open_on_cpus(counters, tid, -1, 0);
	return open_at(counters, (struct counter_site){tid, -1, -1}, 0);
}

static void close_task(void *context, pid_t tid)
{
	struct counters *counters = context;
	size_t kept = 0;

	vec_each(counter, &counters->all) {
		if (counter->tid == tid)
			close(counter->fd);
		else
			counters->all.items[kept++] = *counter;
	}
	counters->all.count = kept;
}

static bool any_wanted(const event_specs *specs)
{
	vec_each(spec, specs)
		if (!spec->skipped)
			return true;
	return false;
}

/*
 * A cgroup that is on a CPU when the first counter of any cgroup is enabled there has no time until
 * it leaves, and then all since boot. So a pilot, which nobody reads, is that first counter. Then
 * we visit the CPU: a kernel thread takes us away again, so even our own cgroup has to leave it.
 * A pilot that doesn't open leaves the explanation to the real counters.
 */
static void start_cgroup_times(struct counters *counters, int cgroup_fd)
{
	const struct attr pilot = {.is = {.type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_DUMMY,
					  .exclude_kernel = 1}};
	const struct affinity usual = affinity_get();

	vec_each(cpu, &counters->target->cpus) {
		const struct affinity there = affinity_of_one(*cpu),
				      away = affinity_of_all_but(*cpu);
		const int fd =
			event_open(&pilot, (struct counter_site){-1, (int)*cpu, cgroup_fd}, -1);

		if (fd < 0)
			continue;
		vec_push(&counters->pilots, fd);
		affinity_set(&there);
		affinity_set(&away);
	}
	affinity_set(&usual);
}

static struct sift_error *open_on_target(struct counters *counters)
{
	const struct target *target = counters->target;

	if (target->kind == TARGET_COMMAND)
		return open_task(counters, target->workload.pid);
	if (target->kind == TARGET_TASKS) {
		TRY(attach_to_threads(target, &(struct attacher){open_task, close_task, counters}));
		return counters->all.count
			       ? NULL
			       : error_new("the target has no task that you may measure");
	}
	for (uint32_t i = 0; i < target->cgroups.count; i++) {
		scoped(fd) int fd = -1;
		uint64_t id;

		TRY(cgroup_find(&target->cgroup_root, target->cgroups.items[i].name, &id, &fd));
		if (i == 0)
			start_cgroup_times(counters, fd);
		TRY(open_on_cpus(counters, -1, fd, i));
	}
	return target->cgroups.count ? NULL : open_on_cpus(counters, -1, -1, 0);
}

static void tell_opened(const struct counters *counters, const struct remarks *remarks)
{
	scoped(memory) size_t *opened = xcalloc(counters->specs->count, sizeof(*opened));

	vec_each(counter, &counters->all)
		opened[counter->spec]++;
	for (size_t i = 0; i < counters->specs->count; i++) {
		const struct event_spec *spec = &counters->specs->items[i];
		scoped(out) struct out text = {};

		attr_print(&spec->attr, (struct attr_style){": ", .tracepoint = spec->tracepoint},
			   &text);
		if (opened[i])
			remark(remarks, "opened '%s' on %zu descriptor%s: %s", spec->name,
			       opened[i], opened[i] > 1 ? "s" : "", out_text(&text));
	}
}

/* A probe is in the file that has the name now. */
static void tell_if_replaced(const struct event_spec *spec, const u32_vec *tasks,
			     const struct remarks *remarks)
{
	scoped(memory) char *replaced = xformat(" %s (deleted)\n", spec->probed);

	vec_each(task, tasks) {
		scoped(memory) char *path = xformat("/proc/%u/maps", *task);
		scoped(memory) char *maps = read_file(path, NULL);

		if (maps && strstr(maps, replaced))
			remark(remarks,
			       "'%s' won't fire in %u, which runs an older %s. Name that as "
			       "/proc/%u/exe, or by its entry in /proc/%u/map_files",
			       spec->name, *task, spec->probed, *task, *task);
	}
}

struct sift_error *counters_open(struct counters *counters)
{
	const struct remarks *remarks = &counters->target->options->remarks;

	if (!any_wanted(counters->specs))
		return NULL;
	proc_raise_file_limit();
	TRY(open_on_target(counters));
	vec_each(spec, counters->specs) {
		if (!spec->probed)
			continue;
		tell_if_replaced(spec, &counters->target->pids, remarks);
		tell_if_replaced(spec, &counters->target->tids, remarks);
	}
	if (remarks->is_verbose)
		tell_opened(counters, remarks);
	return NULL;
}

static void switch_all(const struct counters *counters, uint32_t spec, bool enable)
{
	vec_each(counter, &counters->all) {
		const uint32_t leader = counters->specs->items[counter->spec].leader;
		const bool leads = leader == NO_LEADER || counters->specs->items[leader].skipped;

		if (leads && (spec == NO_LEADER || spec == counter->spec))
			ioctl(counter->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	}
}

static bool any_inherited(const struct counters *counters)
{
	vec_each(counter, &counters->all)
		if (counter->tid >= 0 && counters->specs->items[counter->spec].attr.is.inherit)
			return true;
	return false;
}

void counters_enable(const struct counters *counters, uint32_t spec, bool enable)
{
	switch_all(counters, spec, enable);
	if (!any_inherited(counters))
		return;

	scoped(anchors) struct anchors anchors = anchors_for(counters->specs);
	bool has_newcomers = true;

	for (int round = 0; has_newcomers && round < MAX_ANCHORED_ROUNDS; round++) {
		has_newcomers = anchors_drop_on_heirs(&anchors, counters->target);
		switch_all(counters, spec, enable);
		anchors_lift(&anchors);
	}
}

void counters_enable_again(const struct counters *counters)
{
	switch_all(counters, NO_LEADER, true);
}

bool counter_read(const struct counters *counters, const struct counter *counter,
		  struct reading *reading)
{
	uint64_t format = counters->specs->items[counter->spec].attr.is.read_format;
	uint64_t words[2048];
	ssize_t size = read(counter->fd, words, sizeof(words));
	struct cursor cursor = cursor_over(words, (size_t)MAX(size, 0));
	uint64_t first = cursor_u64(&cursor);

	*reading = (struct reading){.value = first};
	reading->enabled_ns = format & PERF_FORMAT_TOTAL_TIME_ENABLED ? cursor_u64(&cursor) : 0;
	reading->running_ns = format & PERF_FORMAT_TOTAL_TIME_RUNNING ? cursor_u64(&cursor) : 0;
	while (!cursor.overrun) {
		reading->value = format & PERF_FORMAT_GROUP ? cursor_u64(&cursor) : first;

		uint64_t id = format & PERF_FORMAT_ID ? cursor_u64(&cursor) : counter->id;

		reading->lost = format & FORMAT_LOST ? cursor_u64(&cursor) : 0;
		if (id == counter->id)
			break;
	}
	return !cursor.overrun;
}

void counters_destroy(struct counters *counters)
{
	vec_each(counter, &counters->all)
		close(counter->fd);
	vec_free(&counters->all);
	vec_each(fd, &counters->pilots)
		close(*fd);
	vec_free(&counters->pilots);
}
