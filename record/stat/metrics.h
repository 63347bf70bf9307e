/* The figure that is derived from a row and its neighbours, such as instructions per cycle. */
#pragma once

#include "record/stat/counts.h"

struct metric {
	const char *unit; /* NULL: there is none */
	double value;
	int decimals;
	bool is_percent;
	bool is_rate; /* it only divides by time, so --metric-only leaves it out */
};

/* Its unit is there if the events allow for one, and its value is NaN unless they were counted. */
struct metric metric_of(const struct counts *counts, struct row_id id);
/* It counts nanoseconds, which are shown as milliseconds. */
bool event_is_clock(const struct event_spec *spec);
