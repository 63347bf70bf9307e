#include "record/stat/gauges.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/events/companions.h"
#include "record/events/trial.h"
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
	spec->skipped = spec->shared_counter;
}

static struct sift_error *try_events(struct stat_options *options, struct counts *counts)
{
	const struct target *target = counts->target;
	scoped(trial) struct trial trial = {.specs = &options->events,
					    .site = counters_trial_site(target, false)};
	bool told = false;

	proc_raise_file_limit();
	for (uint32_t i = 0; i < options->events.count; i++) {
		struct event_spec *spec = &options->events.items[i];

		configure(spec, target);

		scoped(error) struct sift_error *error = trial_negotiate(&trial, i);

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

struct sift_error *gauges_prepare(struct stat_options *options, struct counts *counts)
{
	const struct target *target = counts->target;
	bool broke_group = false;

	if (options->per_cpu && target->kind != TARGET_CPUS)
		return error_usage("-A shows each CPU, so it needs -a or -C, and no -p, -t or -u");
	TRY(pair_with_cgroups(options, target));
	TRY(companions_add_slots(&options->events));
	TRY(try_events(options, counts));
	vec_each(spec, &options->events)
		broke_group |= spec->shared_counter && spec->leader != NO_LEADER;
	if (broke_group)
		remark(&options->target.remarks,
		       "shared counters are not scheduled as a group, so its events are counted "
		       "apart");
	counts_lay_out(counts, options->per_cpu);
	return NULL;
}

static uint32_t column_of(const struct gauges *gauges, uint32_t cpu)
{
	const u32_vec *cpus = &gauges->counts->target->cpus;
	uint32_t column = 0;

	while (gauges->options->per_cpu && cpus->items[column] != cpu)
		column++;
	return column;
}

static struct sift_error *set_filter(void *context, const struct counter *counter)
{
	const struct stat_options *options = context;

	return event_filter_tracepoint(counter->fd, options->events.items[counter->spec].filter);
}

/* Does this event follow the target's tasks on only some CPUs, or with a counter for each? */
static bool is_confined(const struct gauges *gauges, const struct event_spec *spec)
{
	const struct target *target = gauges->counts->target;

	return target->kind != TARGET_CPUS && !spec->skipped &&
	       (gauges->plain.per_cpu || (spec->has_cpus && spec->cpus.count < target->cpus.count));
}

static struct sift_error *open_plain(struct gauges *gauges)
{
	const struct target *target = gauges->counts->target;
	const event_specs *events = gauges->plain.specs;

	gauges->plain.per_cpu = target->options->cpus != NULL;
	vec_each(spec, events)
		gauges->plain.per_cpu |= spec->pmu_by_cpu && !spec->skipped;
	TRY(counters_open(&gauges->plain));
	vec_extend(&gauges->confined, events->count);
	vec_each(spec, events)
		if (is_confined(gauges, spec))
			return presence_open(&gauges->presence, target, &spec->attr.is);
	return NULL;
}

struct sift_error *gauges_open(struct gauges *gauges, struct stat_options *options,
			       struct counts *counts)
{
	*gauges = (struct gauges){
		options,
		counts,
		{&options->events, counts->target, .prepare = set_filter, .context = options}};
	TRY(shared_open(&gauges->shared, options, counts));
	TRY(open_plain(gauges));
	vec_each(counter, &gauges->plain.all)
		vec_push(&gauges->all, (struct gauge){{counter->cgroup, counter->spec,
						       column_of(gauges, (uint32_t)counter->cpu)},
						      counter});
	for (uint32_t event = 0; event < options->events.count; event++)
		vec_each(cpu, &counts->target->cpus)
			for (uint32_t cgroup = 0; cgroup < counts->cgroups; cgroup++)
				if (gauges->shared.leaders.items[event] &&
				    event_spec_counts_on(&options->events.items[event], (int)*cpu))
					vec_push(&gauges->all,
						 (struct gauge){
							 {cgroup, event, column_of(gauges, *cpu)},
							 NULL,
							 *cpu});
	return NULL;
}

static struct sift_error *read_gauge(const struct gauges *gauges, const struct gauge *gauge,
				     struct count *count)
{
	struct reading reading;

	if (!gauge->counter)
		return shared_read(&gauges->shared, gauge->place, gauge->cpu, count);
	/* A pinned event that lost its counter reads as nothing, and so is not counted. */
	*count = counter_read(&gauges->plain, gauge->counter, &reading)
			 ? (struct count){reading.value, reading.enabled_ns, reading.running_ns}
			 : gauge->before;
	return NULL;
}

struct sift_error *gauges_start(struct gauges *gauges)
{
	TRY(shared_flush(&gauges->shared));
	vec_each(gauge, &gauges->all)
		if (!gauge->counter)
			TRY(read_gauge(gauges, gauge, &gauge->before));
	if (starts_at_exec(gauges->counts->target))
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

static void credit(const struct gauges *gauges, struct place place, struct count gained)
{
	bool scales = gained.running_ns && gained.running_ns < gained.enabled_ns &&
		      !gauges->options->no_scale;

	place.event = gauges->counts->shown_as.items[place.event];

	struct row *row = counts_row(gauges->counts, place);

	row->value += (double)gained.value *
		      (scales ? (double)gained.enabled_ns / (double)gained.running_ns : 1);
	row->enabled_ns += gained.enabled_ns;
	row->running_ns += gained.running_ns;
}

/* It was multiplexed out for as long as the tasks were on its CPUs and it didn't run. */
static void credit_confined(struct gauges *gauges, uint32_t event)
{
	struct confined *confined = &gauges->confined.items[event];
	struct count *now = &confined->now;
	uint64_t present_ns = presence_ns(&gauges->presence, &gauges->options->events.items[event]);
	uint64_t missed_ns = confined->before.enabled_ns - confined->before.running_ns;

	now->enabled_ns = MAX(now->running_ns + missed_ns, present_ns);
	credit(gauges, (struct place){.event = event}, count_since(*now, confined->before));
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
		if (is_confined(gauges, &events->items[gauge->place.event]))
			count_add(&gauges->confined.items[gauge->place.event].now, gained);
		else
			credit(gauges, gauge->place, gained);
	}
	for (uint32_t event = 0; event < events->count; event++)
		if (is_confined(gauges, &events->items[event]))
			credit_confined(gauges, event);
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
