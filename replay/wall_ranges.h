/*
 * A --time by the wall clock, such as 17:28,17:29:30.5 or 2026-12-29T23:50,00:10. A time without a
 * date may be that of any day, and the hour in which summer time ends comes twice. What the
 * recordings cover decides which is meant; where it doesn't, nothing is guessed.
 */
#pragma once

#include "replay/time_ranges.h"

/* Does it try to be one? */
static inline bool time_is_by_wall(const char *text)
{
	return strchr(text, ':') != NULL;
}

MUST_USE struct sift_error *wall_ranges_check(const char *text);
/*
 * Appends the ranges, in nanoseconds since the epoch. One that fits no day is left out. `covered`
 * is not empty. A stream that `goes_on` has only begun to cover anything.
 */
MUST_USE struct sift_error *wall_ranges_resolve(time_range_vec *ranges, const char *text,
						const time_range_vec *covered, bool goes_on);
