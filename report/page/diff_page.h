/* `diff --flamegraph`: a page of all the events and sides, or an SVG of the first that is judged.
 */
#pragma once

#include "report/diff/views.h"

/* `usual` is where "-" goes. */
MUST_USE struct sift_error *page_export_diff(struct diff *diff, const mismatch_vec *mismatches,
					     const struct out *usual);
