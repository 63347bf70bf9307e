/*
 * A hybrid machine records one event once for each kind of core, as cpu_core/cycles/ and
 * cpu_atom/cycles/. Such events are twins, and only together are they the whole profile.
 */
#pragma once

#include "format/meta.h"

/* The first of the event's twins on other kinds of core, or NULL. */
const struct event *cores_find_twin(const struct meta *meta, const struct event *event);
/* Of an event that has a twin: "cycles:u" for cpu_core/cycles/u. To be freed. */
char *cores_common_name(const struct event *event);
