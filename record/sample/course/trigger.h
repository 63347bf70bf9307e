/*
 * A kept sample of --switch-output-event asks for a file. That is written a little later, to hold
 * what followed too, and not too soon after the last. A trigger is put off, and never dropped.
 */
#pragma once

#include "base/clock.h"

/* The times are on our monotonic clock. */
struct trigger {
	uint64_t pulled_ns; /* first, since the last file; 0: not */
	uint64_t served_ns; /* last; 0: never */
	uint64_t sample_ns; /* of the one that pulled it, on the recording's clock */
};

struct trigger_pace {
	uint64_t after_ns, gap_ns;
};

static inline void trigger_pull(struct trigger *trigger, uint64_t sample_ns)
{
	if (!trigger->pulled_ns)
		*trigger =
			(struct trigger){clock_ns(CLOCK_MONOTONIC), trigger->served_ns, sample_ns};
}

/* Or UINT64_MAX. */
static inline uint64_t trigger_due_ns(const struct trigger *trigger, struct trigger_pace pace)
{
	if (!trigger->pulled_ns)
		return UINT64_MAX;
	return MAX(trigger->pulled_ns + pace.after_ns,
		   trigger->served_ns ? trigger->served_ns + pace.gap_ns : 0);
}

/* A file is being ended, for whatever reason. */
static inline void trigger_served(struct trigger *trigger)
{
	if (trigger->pulled_ns)
		*trigger = (struct trigger){0, clock_ns(CLOCK_MONOTONIC)};
}
