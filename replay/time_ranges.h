/* Ranges of time, and those of --time that are in seconds or in percent. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Both ends belong to it. */
struct time_range {
	uint64_t first, last;
};

typedef VEC(struct time_range) time_range_vec;

/* A share is one of `whole`. */
MUST_USE struct sift_error *time_ranges_parse(time_range_vec *ranges, const char *text,
					      struct time_range whole);
/* To ranges of which no two meet, and they stay so. */
void time_ranges_add(time_range_vec *ranges, struct time_range more);
/* Seconds with up to nine decimals, as script prints them. */
MUST_USE bool scan_seconds(const char **text, uint64_t *ns);

static inline bool time_is_share(const char *text)
{
	return strchr(text, '%') != NULL;
}

/* Its `first` is beyond its `last` if they have nothing in common. */
static inline struct time_range time_range_common(struct time_range a, struct time_range b)
{
	return (struct time_range){MAX(a.first, b.first), MIN(a.last, b.last)};
}

static inline bool time_range_meets(struct time_range a, struct time_range b)
{
	return MAX(a.first, b.first) <= MIN(a.last, b.last);
}

/* A span that ends at 0 holds nothing yet. */
static inline void time_range_widen(struct time_range *span, struct time_range more)
{
	if (more.last)
		*span = (struct time_range){span->last ? MIN(span->first, more.first) : more.first,
					    MAX(span->last, more.last)};
}

static inline bool time_ranges_meet(const time_range_vec *ranges, struct time_range other)
{
	vec_each(range, ranges)
		if (time_range_meets(*range, other))
			return true;
	return false;
}
