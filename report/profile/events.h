/*
 * Which of the recordings' events are one event of the profile. Those of one name are, though one
 * recording may have a name twice, under two filters, and then its nth goes with the others' nth.
 *
 * A hybrid machine records an event once for each kind of core, as cpu_core/cycles/ and
 * cpu_atom/cycles/. Such events are twins, and only together are they the whole profile.
 */
#pragma once

#include "report/profile/profile.h"

struct event_index {
	struct table by_name; /* and by which of that name it is */
	u32_vec firsts;	      /* by recording: where its events start in `merged` */
	u32_vec merged;
};

/* Makes the profile's events, with their ledgers. */
void event_index_build(struct event_index *index, struct profile *profile,
		       struct recordings recordings);
void event_index_destroy(struct event_index *index);

static inline uint32_t event_index_find(const struct event_index *index, uint32_t recording,
					uint32_t event)
{
	return index->merged.items[index->firsts.items[recording] + event];
}
