/*
 * What a recorder can do only once it knows the names of things: unwind stack dumps, and run the
 * clauses of a filter that name code. Rounds of records go in, and some time later come out again,
 * with the same records in the same order, but for the samples that were rewritten or dropped.
 * The work is done on threads of its own. All these functions are for one other thread.
 */
#pragma once

#include "base/remarks.h"
#include "filter/filter.h"
#include "format/meta.h"

struct refinery;

struct refinery_event {
	/* Of the samples that go in, where `meta` has that of those that come out. */
	struct attr raw;
	/* A dump becomes a chain of at most so many frames in user space; 0: it stays. A sample
	 * that is marked as unwound only loses the fields that the event in `meta` lacks. */
	uint32_t unwound_frames;
	const struct filter *filter; /* whose clauses on names are to be run; or NULL */
};

struct refinery_options {
	const struct meta *meta;	     /* only read while it opens */
	const struct refinery_event *events; /* by index; the same, but the filters must last */
	struct remarks remarks;
	/*
	 * While a round is collected, for its drops of one event, CPU and clause. The time is that
	 * of the last, and the clause's number is the filter's. What it appends becomes part of the
	 * round. Those of FILTER_UNDECIDED were kept.
	 */
	void (*dropped)(void *context, uint32_t event, const struct filtered_record *drops,
			struct bytes *out);
	void *context;
};

MUST_USE struct sift_error *refinery_open(struct refinery **result,
					  const struct refinery_options *options);
/*
 * Takes whole records in native order, of which the last is a FINISHED_ROUND, and leaves an empty
 * batch. It never waits. The round has all the side band that led up to its samples. One with work
 * to do is ready only after the next has come, or a moment has passed without one.
 */
void refinery_submit(struct refinery *refinery, struct bytes *round);
/* Of the rounds that went in and have not been collected. */
size_t refinery_backlog_bytes(struct refinery *refinery);
/* Appends the rounds that are ready; or waits, and appends all. After an error none comes. */
MUST_USE struct sift_error *refinery_collect(struct refinery *refinery, struct bytes *out,
					     bool waits_for_all);
/* Remarks on what the filters have met, such as a name that never came. May be NULL. */
void refinery_close(struct refinery *refinery);
