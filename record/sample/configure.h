/* From the options to the attributes of the events. */
#pragma once

#include "filter/filter.h"
#include "record/sample/record.h"

/* Every register that the architecture can sample. */
uint64_t all_registers(void);

/* `filter` is the event's own, and may be empty. */
MUST_USE struct sift_error *configure_event(struct event_spec *spec, const struct filter *filter,
					    const struct record_options *options,
					    const struct target *target);
/* Appends the dummy event that carries maps, names and forks, so that their loss is its own. */
void configure_side_band(struct record_options *options, const struct target *target);
/* The pages that the event's ring needs, to ride out a stall of the recorder. */
size_t configure_ring_pages(const struct perf_event_attr *attr);
