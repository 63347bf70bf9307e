/*
 * How long the target's tasks ran on each CPU. A task's counter that is confined to some CPUs, by
 * -C or by its kind of core, is "enabled" wherever the task runs, so its own times can't tell being
 * multiplexed from being elsewhere. A software event is never multiplexed: the time that one ran on
 * a CPU is the time that any counter could have.
 */
#pragma once

#include "base/table.h"
#include "record/counters.h"

/* All its functions do nothing unless it was opened. */
struct presence {
	event_specs event;
	struct counters counters;
	struct table first_counters; /* by thread, whose others follow */
	u64_vec start_ns, now_ns;    /* by counter */
};

/* It inherits and starts at an exec if `like` does. */
MUST_USE struct sift_error *presence_open(struct presence *presence, const struct target *target,
					  const struct perf_event_attr *like);
bool presence_is_open(const struct presence *presence);
void presence_enable(const struct presence *presence);
/* Counts from now. */
void presence_restart(struct presence *presence);
void presence_read(struct presence *presence);
/* Of a thread, on the CPUs that the event counts on, up to the last reading. */
uint64_t presence_ns(const struct presence *presence, const struct event_spec *spec, pid_t tid);
void presence_destroy(struct presence *presence);
