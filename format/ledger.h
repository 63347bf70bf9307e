/*
 * The ledger: for each event, how many samples were kept, filtered and lost. A recording may state
 * the same drop in several ways, so records are first tallied by kind, and then reconciled.
 */
#pragma once

#include "format/meta.h"
#include "format/unwound.h"

struct clause {
	char *text;
	struct drops drops;
};

struct account {
	uint64_t kept, period, throttles;
	uint64_t ring_lost;	/* LOST records under one of its ids */
	uint64_t closing_lost;	/* LOST_SAMPLES at the end, which repeat the ring's loss */
	uint64_t hardware_lost; /* LOST_SAMPLES along the way, which are further loss */
	uint64_t flagged;	/* LOST_SAMPLES that stand for filtered samples */
	struct drops filtered;	/* FILTERED_SAMPLES */
	uint64_t lost_by_cause[LOSS_CAUSES]; /* LOSS_SPAN records */
	uint64_t throttled_ns, unthrottles;  /* of the throttles that were seen to end */
	struct coverage_record measured;     /* the last; with a size of 0, there is none */

	bool described, closed;
	uint32_t desc_flags, totals_flags;
	char *filter; /* NULL without one */
	VEC(struct clause) clauses;
	uint64_t total_count, total_lost;
	struct drops total_filtered;
};

void account_add_filtered(struct account *account, const struct filtered_record *record);
void account_destroy(struct account *account);

struct ledger {
	VEC(struct account) accounts; /* by event index */
	uint64_t ring_lost, closing_lost;
	size_t listed_events;	      /* all but the dummies */
	struct table throttled_since; /* a counter's stream id -> microseconds, which wrap */
	struct unwound_tally unwound; /* of the samples that ledger_add_records() was given */
};

/* What can be said of an event. A figure whose has_ flag is false is unknown, not 0. */
struct balance {
	uint64_t kept, period, throttles;
	uint64_t filtered, filtered_period, lost, count;
	uint64_t expired, expired_period; /* were kept, until a rolling recording let them go */
	/* Before a flight recorder's window, and in no other figure: samples, and the count. */
	uint64_t rolled_off, rolled_off_count;
	uint64_t lost_to_kernel; /* the part of `lost` that a full buffer didn't cause */
	/* What the counter saw and the ledger did not; known only when every event is sampled. */
	int64_t unaccounted;
	bool has_filtered, has_filtered_period, has_lost, has_count, has_unaccounted;
};

/* The samples that reached the recording, whether or not they are still in it. */
static inline uint64_t balance_arrived(const struct balance *balance)
{
	return balance->kept + balance->expired;
}

/* As the user is told: for either reason, they are no longer in the recording. */
static inline uint64_t balance_expired(const struct balance *balance)
{
	return balance->expired + balance->rolled_off;
}

/* All samples, whatever became of them. */
static inline uint64_t balance_taken(const struct balance *balance)
{
	return balance_arrived(balance) + balance->filtered + balance->lost;
}

/* Opens an account for each event that has none yet. */
MUST_USE struct sift_error *ledger_track_events(struct ledger *ledger, const struct meta *meta);

static inline void ledger_add_sample(struct ledger *ledger, const struct event *event,
				     uint64_t period)
{
	struct account *account = &ledger->accounts.items[event->index];

	account->kept++;
	account->period += period;
}

/* Any record but a sample, already checked. */
MUST_USE struct sift_error *ledger_add(struct ledger *ledger, const struct meta *meta,
				       const struct record_header *header,
				       const struct event *event, uint64_t time);

/* Whole records of our own making, in native order. */
MUST_USE struct sift_error *ledger_add_records(struct ledger *ledger, const struct meta *meta,
					       const uint8_t *records, size_t size);

/* perf's own files may have samples on a dummy event; those are listed. */
static inline bool ledger_lists(const struct ledger *ledger, const struct event *event)
{
	return !event_is_dummy(event) || ledger->accounts.items[event->index].kept;
}

/* A throttle ends at the kernel's next tick. This is the longest that a tick can be. */
uint64_t account_tick_ns(const struct account *account);

struct balance ledger_balance(const struct ledger *ledger, const struct event *event);
/* Loss that belongs to no listed event. *side_band is the part that is known to be no samples. */
uint64_t ledger_unattributed(const struct ledger *ledger, const struct meta *meta,
			     uint64_t *side_band);
/* The recorder promised closing totals, and they are not there. */
bool ledger_is_unfinished(const struct ledger *ledger);
void ledger_destroy(struct ledger *ledger);
