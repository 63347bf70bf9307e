/*
 * Intel's top-down method: each slot in which the core could have issued an operation was used, or
 * was wasted for one of three reasons. Sysfs has events for them, of two generations.
 */
#pragma once

#include "record/stat/metrics.h"

/* Appends the events of each kind of core that has them. With `level` 0, of all levels. */
MUST_USE struct sift_error *topdown_add_events(event_specs *events, uint64_t level);
/* False unless the row is of such an event, and the others that its share needs are there. */
bool topdown_metric(const struct counts *counts, struct row_id id, struct metric *metric);
