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
	presence->counters =
		(struct counters){.specs = &presence->event, .target = target, .per_cpu = true};
	TRY(counters_open(&presence->counters));
	vec_extend(&presence->start_ns, presence->counters.all.count);
	vec_extend(&presence->now_ns, presence->counters.all.count);
	for (size_t i = presence->counters.all.count; i--;)
		table_put(&presence->first_counters, (uint64_t)presence->counters.all.items[i].tid,
			  (uint32_t)i);
	return NULL;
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

static void read_into(const struct presence *presence, u64_vec *by_counter)
{
	struct reading reading;

	for (size_t i = 0; i < by_counter->count; i++)
		if (counter_read(&presence->counters, &presence->counters.all.items[i], &reading))
			by_counter->items[i] = reading.running_ns;
}

void presence_restart(struct presence *presence)
{
	read_into(presence, &presence->start_ns);
}

void presence_read(struct presence *presence)
{
	read_into(presence, &presence->now_ns);
}

uint64_t presence_ns(const struct presence *presence, const struct event_spec *spec, pid_t tid)
{
	const struct counter *counters = presence->counters.all.items;
	uint64_t sum_ns = 0;

	for (size_t i = table_get(&presence->first_counters, (uint64_t)tid);
	     i < presence->now_ns.count && counters[i].tid == tid; i++)
		if (event_spec_counts_on(spec, counters[i].cpu))
			sum_ns += presence->now_ns.items[i] - presence->start_ns.items[i];
	return sum_ns;
}

void presence_destroy(struct presence *presence)
{
	counters_destroy(&presence->counters);
	event_specs_destroy(&presence->event);
	table_destroy(&presence->first_counters);
	vec_free(&presence->start_ns);
	vec_free(&presence->now_ns);
}
