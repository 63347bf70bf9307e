/* `perfsift archive`: bundles a recording with all that its names, lines and stacks come from. */
#pragma once

#include "replay/replay.h"

struct bundle_options {
	struct replay_options replay;
	const char *output;
};

struct bundle_outcome {
	uint64_t files, written_bytes;
};

MUST_USE struct sift_error *bundle_run(const struct bundle_options *options,
				       const struct workshop *workshop,
				       struct bundle_outcome *outcome);
