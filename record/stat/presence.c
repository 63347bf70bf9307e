#include "record/stat/presence.h"

struct sift_error *presence_open(struct presence *presence, const struct target *target,
				 const struct perf_event_attr *like)
{
	TRY(event_specs_parse(&presence->event, "dummy:u"));

	struct perf_event_attr *attr = &presence->event.items->attr.is;

	attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->disabled = 1;
	attr->inherit = like->inherit;
	attr->enable_on_exec = like->enable_on_exec;
	vec_extend(&presence->start_ns, vec_last(&target->cpus) + 1);
	vec_extend(&presence->now_ns, presence->start_ns.count);
	presence->counters =
		(struct counters){.specs = &presence->event, .target = target, .per_cpu = true};
	return counters_open(&presence->counters);
}

bool presence_is_open(const struct presence *presence)
{
	return presence->counters.all.count > 0;
}

void presence_enable(const struct presence *presence)
{
	if (presence_is_open(presence))
		counters_enable(&presence->counters, NO_LEADER, true);
}

static void read_into(const struct presence *presence, u64_vec *by_cpu)
{
	struct reading reading;

	vec_each(time_ns, by_cpu)
		*time_ns = 0;
	vec_each(counter, &presence->counters.all)
		if (counter_read(&presence->counters, counter, &reading))
			by_cpu->items[counter->cpu] += reading.running_ns;
}

void presence_restart(struct presence *presence)
{
	read_into(presence, &presence->start_ns);
}

void presence_read(struct presence *presence)
{
	read_into(presence, &presence->now_ns);
}

uint64_t presence_ns(const struct presence *presence, const struct event_spec *spec)
{
	uint64_t sum_ns = 0;

	for (size_t cpu = 0; cpu < presence->now_ns.count; cpu++)
		if (event_spec_counts_on(spec, (int)cpu))
			sum_ns += presence->now_ns.items[cpu] - presence->start_ns.items[cpu];
	return sum_ns;
}

void presence_destroy(struct presence *presence)
{
	counters_destroy(&presence->counters);
	event_specs_destroy(&presence->event);
	vec_free(&presence->start_ns);
	vec_free(&presence->now_ns);
}
