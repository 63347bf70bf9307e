/* `perfsift annotate`: one pass over the recordings, and then a listing of each chosen function. */
#pragma once

#include "replay/replay.h"
#include "report/annotate/listing.h"

struct annotate_options {
	struct replay_options replay;
	struct listing_options listing;
	struct listing_style style;
	const char *symbol; /* NULL: every function that has samples */
	double percent_limit;
	bool json, skips_missing;
};

MUST_USE struct sift_error *annotate_run(const struct annotate_options *options,
					 const struct workshop *workshop, struct out *out);
