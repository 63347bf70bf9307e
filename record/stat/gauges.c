#include "record/stat/gauges.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "record/events/companions.h"
#include "record/events/trial.h"
#include "record/host/host.h"
#include "record/stat/aggregation.h"
#include "record/target/proc.h"

/* As in perf, -G with as many cgroups as there are events gives each event its own. */
static struct sift_error *pair_with_cgroups(struct stat_options *options,
					    const struct target *target)
{
	scoped(strings) string_vec names = {};

	if (options->target.cgroups && !options->target.cgroup_patterns)
		split(options->target.cgroups, ",", &names);
	for (size_t i = 0; names.count == options->events.count && i < names.count; i++)
		TRY(cgroup_find(&target->cgroup_root, names.items[i],
				&options->events.items[i].only_cgroup, NULL));
	return NULL;
}

static bool starts_at_exec(const struct target *target)
{
	return target->kind == TARGET_COMMAND && !target->options->delay_ms;
}

static void configure(struct event_spec *spec, const struct target *target)
{
	struct perf_event_attr *attr = &spec->attr.is;

	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->sample_period = attr->freq = 0;
	attr->disabled = 1;
	attr->inherit = target->kind != TARGET_CPUS && !target->options->no_inherit;
	attr->enable_on_exec = starts_at_exec(target);
	spec->shared_counter &= !spec->tool;
	spec->skipped = spec->shared_counter || spec->tool;
}

static struct sift_error *try_events(struct stat_options *options, struct counts *counts,
				     const struct target *target)
{
	scoped(event_trial) struct event_trial trial = {.specs = &options->events,
							.site = counters_trial_site(target, false),
							.remarks = &options->target.remarks};
	bool told = false;

	proc_raise_file_limit();
	for (uint32_t i = 0; i < options->events.count; i++) {
		struct event_spec *spec = &options->events.items[i];

		configure(spec, target);

		scoped(error) struct sift_error *error =
			spec->tool ? NULL : event_trial_negotiate(&trial, i);

		if (error && !event_is_unsupported(error->errnum) && error->errnum != EINVAL)
			return take(error);
		if (error && spec->pmu_kind == PMU_UNCORE && !told) {
			remark(&options->target.remarks, "%s", error->message);
			told = true;
		}
		vec_push(&counts->unsupported, error != NULL);
		spec->skipped |= error != NULL;
	}
	return NULL;
}

/* Each follower of a shared counter loads a program, which takes some 50 ms. */
static void limit_followers(struct stat_options *options, const struct target *target)
{
	const size_t most_threads = 8;
	scoped(memory) u32_vec tids = {};
	bool was_shared = false;

	if (options->aggregation == AGGREGATE_THREAD)
		target_threads(target, &tids);
	if (tids.count <= most_threads)
		return;
	vec_each(spec, &options->events) {
		was_shared |= spec->shared_counter;
		spec->shared_counter = false;
	}
	if (was_shared)
		remark(&options->target.remarks,
		       "--per-thread shares counters for up to %zu threads, so these %zu have "
		       "their own",
		       most_threads, tids.count);
}

struct sift_error *gauges_prepare(struct stat_options *options, struct counts *counts,
				  const struct target *target)
{
	bool broke_group = false;

	limit_followers(options, target);
	TRY(pair_with_cgroups(options, target));
	TRY(companions_add_slots(&options->events));
	TRY(try_events(options, counts, target));
	vec_each(spec, &options->events)
		broke_group |= spec->shared_counter && spec->leader != NO_LEADER;
	if (broke_group)
		remark(&options->target.remarks,
		       "shared counters are not scheduled as a group, so its events are counted "
		       "apart");
	vec_each(cgroup, &target->cgroups) {
		vec_push(&counts->cgroups, *cgroup);
		vec_last(&counts->cgroups).name = xstrdup(cgroup->name);
	}
	if (options->recording || aggregation_has_parts(options->aggregation))
		host_describe(&counts->host, options->command_line, CLOCK_MONOTONIC);
	counts->is_of_this_machine = true;
	counts_lay_out(counts);
	return NULL;
}

/* A command has one spot through all its runs. With 0 for a thread, it is the first. */
static uint32_t spot_of(const struct gauges *gauges, int cpu, pid_t tid)
{
	const struct stat_options *options = gauges->options;

	if (gauges->target->kind == TARGET_CPUS)
		return counts_spot(gauges->counts, cpu, -1, NULL);
	if (gauges->counts->spots.count && (gauges->target->kind == TARGET_COMMAND || !tid))
		return 0;

	scoped(memory) char *comm = gauges->target->kind == TARGET_COMMAND
					    ? xstrdup(base_name(gauges->target->workload.name))
				    : options->recording || options->aggregation == AGGREGATE_THREAD
					    ? read_setting("/proc/%d/comm", tid)
					    : NULL;

	return counts_spot(gauges->counts, -1, tid, comm);
}

/* Also those on which no event turns out to count, as they have rows too. */
static void add_spots(const struct gauges *gauges)
{
	const struct target *target = gauges->target;
	scoped(memory) u32_vec tids = {};

	if (target->kind == TARGET_TASKS)
		target_threads(target, &tids);
	vec_each(tid, &tids)
		spot_of(gauges, -1, (pid_t)*tid);
	vec_each(cpu, &target->cpus)
		spot_of(gauges, (int)*cpu,
			target->kind == TARGET_COMMAND ? target->workload.pid : 0);
}

static struct sift_error *set_filter(void *context, const struct counter *counter)
{
	const struct stat_options *options = context;
	const struct event_spec *spec = &options->events.items[counter->spec];

	return event_filter_tracepoint(counter->fd, spec->tracepoint, spec->filter);
}

/* Does this event follow the target's tasks on only some CPUs, or with a counter for each? */
static bool is_confined(const struct gauges *gauges, const struct event_spec *spec)
{
	const struct target *target = gauges->target;

	return target->kind != TARGET_CPUS && !spec->skipped &&
	       (gauges->plain.per_cpu || (spec->has_cpus && spec->cpus.count < target->cpus.count));
}

static struct sift_error *open_plain(struct gauges *gauges)
{
	const struct target *target = gauges->target;
	const event_specs *events = gauges->plain.specs;

	gauges->plain.per_cpu = target->options->cpus != NULL;
	vec_each(spec, events)
		gauges->plain.per_cpu |= spec->pmu_by_cpu && !spec->skipped;
	TRY(counters_open(&gauges->plain));
	vec_each(spec, events)
		if (is_confined(gauges, spec))
			return presence_open(&gauges->presence, target, &spec->attr.is);
	return NULL;
}

static void add_shared(struct gauges *gauges, uint32_t event)
{
	const u32_vec *threads = &gauges->shared.threads;
	struct shared_gauge at = {.event = event};

	vec_each(cpu, &gauges->target->cpus) {
		if (!event_spec_counts_on(&gauges->options->events.items[event], (int)*cpu))
			continue;
		at.cpu = *cpu;
		for (at.thread = 0; at.thread < MAX(threads->count, 1); at.thread++) {
			const uint32_t spot =
				spot_of(gauges, (int)*cpu,
					threads->count ? (pid_t)threads->items[at.thread] : 0);

			for (at.cgroup = 0; at.cgroup < counts_cgroups(gauges->counts); at.cgroup++)
				vec_push(&gauges->all,
					 (struct gauge){spot, at.cgroup, event, .shared = at});
		}
	}
}

static void add_tool(struct gauges *gauges, uint32_t event)
{
	const struct target *target = gauges->target;
	const bool is_duration = gauges->options->events.items[event].tool == TOOL_DURATION;
	/* A process's account has the threads that come and go, too. */
	const bool by_process = target->pids.count && !target->tids.count && !target->has_user &&
				gauges->options->aggregation != AGGREGATE_THREAD;
	const size_t spots = is_duration ? 1 : gauges->counts->spots.count;

	for (uint32_t i = 0; i < target->cgroups.count; i++)
		vec_push(&gauges->all,
			 (struct gauge){0, i, event, .subject = {-1, &target->cgroups.items[i]}});
	for (size_t i = 0; by_process && !is_duration && i < target->pids.count; i++)
		vec_push(&gauges->all,
			 (struct gauge){0, 0, event,
					.subject = {-1, NULL, (pid_t)target->pids.items[i], true}});
	for (uint32_t i = 0; !target->cgroups.count && (!by_process || is_duration) && i < spots;
	     i++) {
		const struct counted_spot *spot = &gauges->counts->spots.items[i];

		vec_push(&gauges->all,
			 (struct gauge){i, 0, event,
					.subject = {spot->cpu, NULL,
						    target->kind == TARGET_TASKS ? spot->tid : 0}});
	}
}

struct sift_error *gauges_open(struct gauges *gauges, struct stat_options *options,
			       struct counts *counts, const struct target *target)
{
	*gauges = (struct gauges){
		options,
		counts,
		target,
		{&options->events, target, .prepare = set_filter, .context = options}};
	add_spots(gauges);
	TRY(aggregation_check(counts));
	TRY(shared_open(&gauges->shared, options, counts, target));
	TRY(open_plain(gauges));
	vec_each(counter, &gauges->plain.all) {
		const uint32_t spot = spot_of(gauges, counter->cpu, counter->tid);

		vec_push(&gauges->all,
			 (struct gauge){spot, counter->cgroup, counter->spec, counter});
	}
	for (uint32_t event = 0; event < options->events.count; event++) {
		if (gauges->shared.leaders.items[event])
			add_shared(gauges, event);
		else if (options->events.items[event].tool)
			add_tool(gauges, event);
	}
	if (presence_is_open(&gauges->presence))
		vec_extend(&gauges->confined, counts->totals.count);
	return NULL;
}

static struct sift_error *read_gauge(const struct gauges *gauges, const struct gauge *gauge,
				     struct count *count)
{
	const enum tool_event tool = gauges->options->events.items[gauge->event].tool;
	struct reading reading;

	if (!gauge->counter && !tool)
		return shared_read(&gauges->shared, gauge->shared, count);
	/* A pinned event that lost its counter reads as nothing, and so is not counted. */
	if (!tool && counter_read(&gauges->plain, gauge->counter, &reading))
		*count = (struct count){reading.value, reading.enabled_ns, reading.running_ns};
	else if (!tool || !tool_read(tool, gauge->subject, gauges->target, count))
		*count = gauge->before;
	/* An orphan takes its time out of the family's account. */
	if (tool)
		count->value = MAX(count->value, gauge->before.value);
	return NULL;
}

struct sift_error *gauges_start(struct gauges *gauges)
{
	TRY(shared_flush(&gauges->shared));
	vec_each(gauge, &gauges->all)
		if (!gauge->counter)
			TRY(read_gauge(gauges, gauge, &gauge->before));
	if (starts_at_exec(gauges->target))
		return NULL;
	presence_enable(&gauges->presence);
	counters_enable(&gauges->plain, NO_LEADER, true);
	/* Presence is read last here and first later, so its span lies within the counters'. */
	vec_each(gauge, &gauges->all)
		if (gauge->counter && presence_is_open(&gauges->presence))
			TRY(read_gauge(gauges, gauge, &gauge->before));
	presence_restart(&gauges->presence);
	return NULL;
}

/* It was multiplexed out for as long as the thread was on its CPUs and it didn't run. */
static void credit_confined(struct gauges *gauges, struct confined *confined)
{
	const event_specs *events = &gauges->options->events;
	const size_t index = (size_t)(confined - gauges->confined.items);
	const uint32_t event = (uint32_t)(index % events->count);
	struct count *now = &confined->now;
	uint64_t present_ns = presence_ns(&gauges->presence, &events->items[event], confined->tid);
	uint64_t missed_ns = confined->before.enabled_ns - confined->before.running_ns;

	now->enabled_ns = MAX(now->running_ns + missed_ns, present_ns);
	counts_credit(gauges->counts, (uint32_t)(index / events->count), 0, event,
		      count_since(*now, confined->before));
	confined->before = *now;
}

struct sift_error *gauges_collect(struct gauges *gauges)
{
	const event_specs *events = &gauges->options->events;

	presence_read(&gauges->presence);
	TRY(shared_flush(&gauges->shared));
	vec_each(gauge, &gauges->all) {
		struct count now;

		TRY(read_gauge(gauges, gauge, &now));

		struct count gained = count_since(now, gauge->before);

		gauge->before = now;
		if (!gauges->confined.count || !is_confined(gauges, &events->items[gauge->event])) {
			counts_credit(gauges->counts, gauge->spot, gauge->cgroup, gauge->event,
				      gained);
			continue;
		}

		struct confined *confined =
			&gauges->confined.items[gauge->spot * events->count + gauge->event];

		count_add(&confined->now, gained);
		confined->tid = gauge->counter->tid;
	}
	vec_each(confined, &gauges->confined)
		if (confined->tid)
			credit_confined(gauges, confined);
	return NULL;
}

void gauges_destroy(struct gauges *gauges)
{
	counters_destroy(&gauges->plain);
	presence_destroy(&gauges->presence);
	shared_destroy(&gauges->shared);
	vec_free(&gauges->all);
	vec_free(&gauges->confined);
}
