/*
 * Which of the recordings' events are one event of the profile. Those of one name are, though one
 * recording may have a name twice, under two filters, and then its nth goes with the others' nth.
 *
 * A hybrid machine records an event once for each kind of core, as cpu_core/cycles/ and
 * cpu_atom/cycles/. Such events are twins, and only together are they the whole profile.
 */
#pragma once

#include "report/profile/profile.h"

/* Makes the profile's events, with their ledgers and their origins. */
void profile_merge_events(struct profile *profile, struct recordings recordings);
/* A sum starts with `has_filtered` and `has_lost` true. */
void balance_add(struct balance *sum, struct balance part);
