/*
 * A rolling recording stays in bounded memory, and can be written at the end of any *interval* as a
 * whole recording of the last few. Its samples fade: at each interval's end, one in eight of the
 * older ones expires, by chance. So an interval weighs 7/8 of the next, yet all that is written is
 * real samples, and the ledger balances with the expired ones.
 */
#pragma once

#include "format/extension.h"
#include "record/sample/rolling/side_log.h"

/* Of the oldest, 1.6% is left. */
#define ROLLING_INTERVALS 32

/* What one interval holds of one event. */
struct holding {
	struct bytes samples;
	struct drops expired;
	struct account account; /* once the interval has ended */
};

struct interval {
	struct holding *holdings; /* by event */
	struct bytes others;	  /* all that is neither a sample nor in the side log */
	uint64_t end_time;
};

/* One event's samples in all intervals. Each has its own, so a flood of one costs no other. */
struct allowance {
	size_t samples, bytes;
	double shed_share; /* of samples that come too fast, this share expires on arrival */
};

struct rolling_limits {
	size_t samples; /* of each event */
	size_t bytes;	/* of all events' samples */
};

struct rolling {
	struct meta *meta;
	struct rolling_limits limits;
	struct bytes opening; /* the records that describe the counters */
	struct side_log side_log;
	struct roll_call roll_call;
	VEC(struct interval) intervals; /* the last is still open */
	struct allowance *allowances;	/* by event */
	uint64_t dice;
};

void rolling_open(struct rolling *rolling, struct meta *meta, struct rolling_limits limits);
/* Whole records in native order, but none that opens or closes an account. Empties the batch. */
void rolling_add(struct rolling *rolling, struct bytes *batch);
/* Takes an event's account of the open interval, and leaves an empty one. */
void rolling_take_account(struct rolling *rolling, const struct event *event,
			  struct account *account);
/* Ends the open interval, and lets the older ones fade. So many are kept in all. */
void rolling_turn(struct rolling *rolling, uint64_t time, size_t intervals);
/* Writes the intervals that have ended into an empty file. */
MUST_USE struct sift_error *rolling_write(struct rolling *rolling, int fd, enum encoding encoding);
void rolling_destroy(struct rolling *rolling);
