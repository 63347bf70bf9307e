#include "record/stat/gauges.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/notice.h"
#include "base/text.h"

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

struct sift_error *gauges_prepare(struct stat_options *options, struct counts *counts)
{
	const struct target *target = counts->target;
	bool broke_group = false;

	if (options->per_cpu && target->kind != TARGET_CPUS)
		return error_usage("-A shows each CPU, so it needs -a or -C");
	TRY(pair_with_cgroups(options, target));
	vec_each(spec, &options->events) {
		struct perf_event_attr *attr = &spec->attr.is;

		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr->sample_period = attr->freq = 0;
		attr->disabled = 1;
		attr->inherit = target->kind != TARGET_CPUS && !options->target.no_inherit;
		attr->enable_on_exec = starts_at_exec(target);

		scoped(error) struct sift_error *error = event_negotiate(
			spec, counters_trial_site(target, false), &(struct fallbacks){});

		if (error && !event_is_unsupported(error->errnum) && error->errnum != EINVAL)
			return take(error);
		vec_push(&counts->unsupported, error != NULL);
		spec->skipped = error || spec->shared_counter;
		broke_group |= spec->shared_counter && spec->leader != NO_LEADER;
	}
	if (broke_group)
		notice("shared counters are not scheduled as a group, so its events are counted "
		       "apart");
	counts->cgroups = (uint32_t)MAX(target->cgroups.count, 1);
	counts->columns = options->per_cpu ? (uint32_t)target->cpus.count : 1;
	vec_extend(&counts->rows,
		   (size_t)counts->cgroups * counts->columns * options->events.count);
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

struct sift_error *gauges_open(struct gauges *gauges, struct stat_options *options,
			       struct counts *counts)
{
	*gauges = (struct gauges){
		options,
		counts,
		{&options->events, counts->target, .prepare = set_filter, .context = options}};
	TRY(shared_open(&gauges->shared, options, counts));
	TRY(counters_open(&gauges->plain));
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
	if (!starts_at_exec(gauges->counts->target))
		counters_enable(&gauges->plain, NO_LEADER, true);
	return NULL;
}

struct sift_error *gauges_collect(struct gauges *gauges)
{
	TRY(shared_flush(&gauges->shared));
	vec_each(gauge, &gauges->all) {
		struct row *row = counts_row(gauges->counts, gauge->place);
		struct count now;

		TRY(read_gauge(gauges, gauge, &now));

		struct count gained = count_since(now, gauge->before);
		bool scales = gained.running_ns && gained.running_ns < gained.enabled_ns &&
			      !gauges->options->no_scale;

		gauge->before = now;
		row->value += (double)gained.value *
			      (scales ? (double)gained.enabled_ns / (double)gained.running_ns : 1);
		row->enabled_ns += gained.enabled_ns;
		row->running_ns += gained.running_ns;
	}
	return NULL;
}

void gauges_destroy(struct gauges *gauges)
{
	counters_destroy(&gauges->plain);
	shared_destroy(&gauges->shared);
	vec_free(&gauges->all);
}
