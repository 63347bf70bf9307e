/*
 * What a filter learnt of the names that it met, for the notes at the end: a pattern that matched
 * none is probably mistyped, and a sample that lacks a name or a frame may have been misjudged.
 * Each thread keeps its own, and their sum is the same however the samples were shared out.
 */
#pragma once

#include "base/remarks.h"
#include "filter/filter.h"

/* Why a verdict may be wrong. Where several hold, the first is told. */
enum doubt {
	DOUBT_UNLISTED, /* JIT code has no name, or not yet */
	DOUBT_NO_FILE,
	DOUBT_CUT_STACK,
	DOUBT_SKIPPED_CALLER,
	DOUBT_NO_NAME,
	DOUBTS,
};

/* Zero is empty. They hold no pointer to a filter or a name. */
struct findings {
	VEC(struct finding) by_pattern;
	struct doubtful {
		uint64_t kept, dropped;
	} doubtful[DOUBTS];
	char *missing; /* one of the binaries behind DOUBT_NO_FILE, and why; or NULL */
};

/* Does the name match the filter's pattern of this number? Ask once for each name. */
bool findings_try(struct findings *findings, const struct filter *filter, uint32_t pattern,
		  const struct spellings *name);
/* Tries a command on the patterns of the early clauses, which no judge of late ones sees. */
void findings_try_early(struct findings *findings, const struct filter *filter, const char *comm);
void findings_offer_missing(struct findings *findings, const char *missing);
/* Both are of the same filter. */
void findings_add(struct findings *sum, const struct findings *part);
/* `subject` starts each note, unless it is NULL: an event's name, or a recording's. */
void findings_tell(const struct findings *findings, const struct filter *filter,
		   const char *subject, const struct remarks *remarks);
void findings_destroy(struct findings *findings);
