/*
 * The ledger over time: what was kept, filtered and lost in each interval, on each CPU. Each input
 * has its own, and all have the same intervals, origin and scale.
 */
#pragma once

#include "base/json.h"
#include "format/reader.h"
#include "replay/recording.h"

#define MAX_INTERVALS 250000 /* over all events */

struct timeline {
	uint64_t interval_ns;
	/*
	 * Not 0 for a chart. Its interval doubles until there are no more than this, and it spreads
	 * filtered samples over the time that their record stands for. Its JSON has no CPUs, and of
	 * the empty intervals only the first and the last.
	 */
	uint64_t fit_intervals;
	struct table cells_by_key, cpus_by_id, rings;
	VEC(struct cell) cells;
	VEC(struct last_samples) last_samples; /* by ring */
	VEC(struct loss) losses;
	struct table reporters;	    /* of filtered samples, by event, CPU and clause */
	u64_vec last_reports;	    /* their times */
	uint64_t start_time;	    /* of the first record that is no such report; or 0 */
	VEC(struct fates) left_out; /* by event: what lies outside --time and -C */
	uint64_t first_slot, last_slot;
	struct clock_anchor placement; /* the recording's: slots are of the common timeline */
	/* What it shares with the timelines of the other inputs. */
	uint64_t origin_slot, slots;
	uint64_t shared_most; /* the longest bar; 0 for an only input, whose events have a scale
				 each */
	uint64_t gap_ns;      /* before it, in which no input has anything */
};

/* One for each recording. They are zeroed. */
void timelines_open(struct timeline *timelines, struct recordings recordings, uint64_t interval_ns,
		    uint64_t fit_intervals);
void timeline_add_sample(struct timeline *timeline, const struct recording *recording,
			 const struct record *record, bool kept);
void timeline_add_other(struct timeline *timeline, const struct recording *recording,
			const struct record *record);
/* After the last record. The intervals reach over `also` too, unless that ends at 0. Fails if there
 * are too many to print. */
MUST_USE struct sift_error *timelines_finish(struct timeline *timelines,
					     struct recordings recordings, struct time_range also);
/* With no event, the loss that the file ties to none. */
void timeline_print(const struct timeline *timeline, const struct recording *recording,
		    const struct event *event, struct out *out);
void timeline_print_json(const struct timeline *timeline, const struct recording *recording,
			 const struct event *event, struct json *json);
/* The members that say what its intervals are. */
void timeline_print_axis_json(const struct timeline *timeline, const struct recording *recording,
			      struct json *json);
void timeline_destroy(struct timeline *timeline);
