/* `report --flamegraph`: a page of all the events, or an SVG of one. */
#pragma once

#include "report/page/caption.h"
#include "report/page/caveats.h"
#include "report/profile/profile.h"
#include "report/views/timeline.h"

/* The page's timeline starts with intervals of this length, and has at most so many. */
#define PAGE_INTERVAL_MS 10
#define PAGE_INTERVALS 600

struct profile_page {
	const char *path;
	const struct profile *profile;
	const struct replay *replay;
	const struct caveats *caveats;
	/* For a page: one for each recording, not yet finished, with the profile's quantum. */
	struct timeline *timelines;
	const char *event; /* NULL: the first that has samples */
	bool no_source;
};

/* `usual` is where "-" goes. */
MUST_USE struct sift_error *page_export_profile(const struct profile_page *page,
						const struct out *usual);
