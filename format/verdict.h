/*
 * Can this profile be trusted? The verdict is worked out here and nowhere else, from the ledger
 * alone, so the recorder's closing lines, the summary, the reports and the exports can't differ.
 */
#pragma once

#include "format/coverage.h"

/* A cause that takes less is a note, and no warning. */
#define WARNING_SHARE 0.005

struct reason {
	enum cause cause;
	const struct event *event; /* NULL: it is about the whole recording */
	double share;		   /* NaN: unknown */
	bool warns;
	char finding[256], advice[256]; /* whole sentences, with no text from the recording */
};

struct verdict {
	VEC(struct reason) reasons;	/* the warnings first, and the largest of those first */
	VEC(struct coverage) coverages; /* by event index */
	bool warns;
	bool has_filtered;
	const struct event *least_covered; /* one whose coverage is unknown, if there is one */
	double least_coverage;
	/* Of the samples that should have been kept, the share that is lost or unaccounted for, in
	 * the event where it is worst. */
	double missing_share;
};

/* `is_complete`: is this all that was recorded? The verdict must be zeroed. */
MUST_USE struct sift_error *verdict_reach(struct verdict *verdict, const struct ledger *ledger,
					  const struct meta *meta, bool is_complete);
void verdict_destroy(struct verdict *verdict);

/* As JSON has it. */
const char *cause_name(enum cause cause);

struct share_text {
	char text[16];
};

/* "12.3%". Only nothing is "0.0%", and only everything is "100.0%". */
struct share_text share_text(double share);

static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}
