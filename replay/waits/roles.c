/* Which of a recording's events tell of running, and which of waiting. */
#include "base/text.h"
#include "format/coverage.h"
#include "replay/waits/wall.h"

static bool is_named(const struct event *event, const char *name)
{
	return starts_with(event->name, name) && strchr(":/", event->name[strlen(name)]);
}

static bool is_perf_waits(const struct event *event)
{
	return attr_is_software(&event->attr.is, PERF_COUNT_SW_BPF_OUTPUT) &&
	       is_named(event, WAITS_EVENT) && !attr_is_of_waits(&event->attr.is);
}

bool meta_has_perf_waits(const struct meta *meta)
{
	vec_each(event, &meta->events)
		if (is_perf_waits(*event))
			return true;
	return false;
}

bool meta_has_switch_records(const struct meta *meta)
{
	vec_each(event, &meta->events)
		if ((*event)->attr.is.context_switch)
			return true;
	return false;
}

/* Where several events could play a role, the one with the highest rank gets it. */
struct claim {
	enum wall_role role;
	int rank;
};

static struct claim claim_of(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr.is;
	const int for_stacks = (attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0;

	if (attr_is_of_waits(attr))
		return (struct claim){is_named(event, WAITS_EVENT)    ? WALL_WAITS
				      : is_named(event, WAKERS_EVENT) ? WALL_WAKERS
								      : WALL_IGNORED,
				      1};
	if (is_perf_waits(event))
		return (struct claim){WALL_PERF_WAITS, 1};
	if (attr_is_clock(attr) && attr->sample_period)
		return (struct claim){WALL_RUNNING, 2};
	if (attr_measures_time(attr) && attr->freq)
		return (struct claim){WALL_RUNNING, 1};
	if (is_named(event, "sched:sched_switch"))
		return (struct claim){WALL_SWITCHES, 2 + 2 * for_stacks};
	if (attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) && attr_samples_every_hit(attr))
		return (struct claim){WALL_SWITCHES, 1 + 2 * for_stacks};
	if (is_named(event, "sched:sched_waking"))
		return (struct claim){WALL_WAKEUPS, 2};
	return (struct claim){is_named(event, "sched:sched_wakeup") ? WALL_WAKEUPS : WALL_IGNORED,
			      1};
}

/* On a hybrid machine, cycles are one event for each kind of core, whose PMU is in the config. */
static bool is_twin(const struct event *event, const struct event *other)
{
	return event->attr.is.type == PERF_TYPE_HARDWARE &&
	       other->attr.is.type == PERF_TYPE_HARDWARE &&
	       (uint32_t)event->attr.is.config == (uint32_t)other->attr.is.config &&
	       event->attr.is.config != other->attr.is.config;
}

void wall_find_roles(const struct meta *meta, enum wall_role *roles)
{
	const struct event *best[WALL_WAKEUPS + 1] = {};

	vec_each(event, &meta->events) {
		const struct claim claim = claim_of(*event);

		if (!best[claim.role] || claim.rank > claim_of(best[claim.role]).rank)
			best[claim.role] = *event;
	}
	if (best[WALL_WAITS] || best[WALL_PERF_WAITS])
		best[WALL_SWITCHES] = best[WALL_WAKEUPS] = NULL;
	vec_each(event, &meta->events) {
		const enum wall_role role = claim_of(*event).role;

		roles[(*event)->index] =
			best[role] && (*event == best[role] || is_twin(*event, best[role]))
				? role
				: WALL_IGNORED;
	}
}

uint64_t sample_cpu_ns(const struct sample *sample)
{
	const struct perf_event_attr *attr = sample->decoded_for;

	return attr_is_clock(attr) && attr->sample_type & PERF_SAMPLE_PERIOD
		       ? sample->period
		       : attr_clock_period_ns(attr);
}
