/* `perfsift buildid-list`. */
#pragma once

#include "report/session.h"

struct build_ids_options {
	struct session_options session;
	bool with_hits, kernel_only;
};

MUST_USE struct sift_error *build_ids_run(const struct build_ids_options *options, struct out *out);
