/*
 * `perfsift diff`: what changed from a baseline to each other side.
 *
 *     recordings -> runs -> kinship -> comparisons -> evidence -> noise -> text | JSON -> gate
 */
#pragma once

#include "report/diff/options.h"

MUST_USE struct sift_error *diff_run(const struct diff_options *options,
				     const struct workshop *workshop, struct out *out);
