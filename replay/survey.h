/* A look at one input before it is read: when it was recorded, and by which run of a recorder. */
#pragma once

#include "format/meta.h"
#include "replay/time_ranges.h"
#include "symbols/origin.h"

enum survey_depth {
	SURVEY_HEADER,	/* the span is known only if the header has it */
	SURVEY_SPAN,	/* otherwise it is measured */
	SURVEY_SAMPLES, /* it is always measured */
};

struct survey {
	bool is_stream; /* it can be read only once, so nothing is known */
	bool is_known;	/* false too if it can't be read, of which its reader will tell */
	struct clock_anchor clock;
	struct time_range span; /* of its samples, by their own clock; ends at 0 if unknown */
	uint64_t file;		/* the same for all names of one file */
	/* The same for all the windows of one run of a recorder; 0 for any other recording. */
	uint64_t window_run;
	struct time_range accounts; /* for survey_accounts() */
};

struct survey survey_take(const char *path, enum survey_depth depth);
/* The span of its records of filtered and lost samples, and of threads' times. It reads the file.
 */
struct time_range survey_accounts(const char *path);
