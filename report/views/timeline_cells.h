/* What timeline.c gathers, and timeline_print.c prints. */
#pragma once

#include "replay/wall_clock.h"
#include "report/views/timeline.h"

#define NO_EVENT UINT32_MAX

struct fates {
	uint64_t kept, filtered, lost;
};

struct cell {
	uint32_t event, cpu;
	uint64_t slot;
	struct fates fates;
};

/* Samples that were lost at unknown moments between two times. They are listed at the first. */
struct loss {
	uint32_t event, cpu;
	uint64_t from, to, count;
	uint64_t offset; /* of a LOST record that doesn't name its CPU; otherwise 0 */
};

static inline uint64_t slot_of(const struct timeline *timeline, uint64_t time)
{
	return anchor_to_wall(&timeline->placement, time) / timeline->interval_ns;
}

static inline const struct account *account_of(const struct recording *recording, uint32_t event)
{
	return &recording->ledger->accounts.items[event];
}

/* Such a recording has a LOSS_SPAN beside each LOST record. */
static inline bool dates_its_loss(const struct recording *recording, uint32_t event)
{
	return account_of(recording, event)->measured.header.size;
}

static inline bool owns_its_loss(const struct recording *recording, uint32_t event)
{
	return !event_is_dummy(recording->meta->events.items[event]) &&
	       (account_of(recording, event)->desc_flags & DESC_OWN_RING ||
		dates_its_loss(recording, event) || recording->ledger->listed_events == 1);
}
