/* `perfsift list`: the events that this machine has. */
#pragma once

#include "base/out.h"
#include "base/remarks.h"

struct list_options {
	const char *const *wanted; /* kinds or globs, ending in NULL; none: everything */
	const char *pmu;	   /* only its events; or NULL */
	bool names_only, json, no_descriptions, shows_encodings;
	struct remarks remarks;
};

MUST_USE struct sift_error *list_events(const struct list_options *options, struct out *out);
