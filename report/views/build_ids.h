/* `perfsift buildid-list`. */
#pragma once

#include "replay/replay.h"

struct build_ids_options {
	struct replay_options replay;
	bool with_hits, kernel_only;
};

MUST_USE struct sift_error *build_ids_run(const struct build_ids_options *options,
					  const struct workshop *workshop, struct out *out);
