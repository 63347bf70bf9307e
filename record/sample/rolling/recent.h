/*
 * The flight recorder's *window* holds all the recent records, in *stretches* that each have their
 * own accounts. The oldest stretch rolls off whole, so what is left is an exact recording of its
 * time, and its verdict is about that time alone. What names tasks and code is in a side log
 * instead.
 */
#pragma once

#include "format/extension.h"
#include "record/sample/rolling/side_log.h"
#include "record/sample/spool.h"

struct recent_round {
	size_t end;	    /* in its stretch's records */
	uint64_t latest_ns; /* of all that came up to there */
};

struct kept_stretch {
	struct bytes records;
	VEC(struct recent_round) rounds;
	struct account *accounts; /* by event, once it has ended */
	uint64_t start_ns;
	uint64_t closed_ns; /* nothing in it is later */
};

struct rolled_off {
	uint64_t samples, count;
};

struct recent {
	struct meta *meta;
	struct bytes opening; /* the records that describe the counters */
	struct side_log side_log;
	struct roll_call roll_call;
	VEC(struct kept_stretch) stretches; /* the last is still open */
	struct rolled_off *rolled_off;	    /* by event */
	uint64_t latest_ns;
};

struct recent_limits {
	uint64_t ns;	/* at least so much is kept, */
	uint64_t bytes; /* but no more than this, or than half of it and one stretch */
};

void recent_open(struct recent *window, struct meta *meta, uint64_t time);
/* Whole rounds in native order, with no record that opens or closes an account. Empties the batch.
 */
void recent_add(struct recent *window, struct bytes *batch);
void recent_take_account(struct recent *window, const struct event *event, struct account *account);
/*
 * Ends the open stretch, which has its accounts. The next has what came after `end_ns`, except for
 * what was read until `closed_ns`. That is much, if the recorder was held up between the two.
 */
void recent_turn(struct recent *window, uint64_t end_ns, uint64_t closed_ns);
/* After a turn. True if it is the bytes that limit it. */
bool recent_trim(struct recent *window, struct recent_limits limits);
/* Of the stretches that have ended. */
uint64_t recent_length_ns(const struct recent *window);
void recent_destroy(struct recent *window);

/* Of the stretches that have ended. */
static inline uint64_t recent_end_ns(const struct recent *window)
{
	return vec_last(&window->stretches).start_ns;
}

static inline size_t recent_open_bytes(const struct recent *window)
{
	return vec_last(&window->stretches).records.size;
}

/* Those stretches as a recording. The window must not change meanwhile. */
struct snapshot {
	const struct recent *window;
	logged_vec side_band;
};

/* It sets the times of the samples in the window's `meta`, so open the spool after it. */
struct snapshot snapshot_take(struct recent *window);
/* Into a spool that is not started. */
MUST_USE struct sift_error *snapshot_write(const struct snapshot *snapshot, struct spool *spool,
					   enum encoding encoding);
void snapshot_destroy(struct snapshot *snapshot);
