/* The file that an export is written to. */
#pragma once

#include "base/out.h"

struct export_target {
	int fd; /* -1 until it is open */
	struct out out;
};

/* "-" is where `usual` goes. */
MUST_USE struct sift_error *export_target_open(struct export_target *target, const char *path,
					       const struct out *usual);
void export_target_destroy(struct export_target *target);
