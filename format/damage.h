/* What was wrong with a recording that could still be read. */
#pragma once

#include "base/error.h"

struct damage {
	uint64_t places, skipped_bytes;
	bool cut_short;
	struct sift_error *first;
};

/* Keeps a SIFT_ERROR_DAMAGED and returns NULL. Any other error is passed on. */
struct sift_error *damage_note(struct damage *damage, struct sift_error *error);
/* One error that sums it all up, or NULL. */
MUST_USE struct sift_error *damage_report(const struct damage *damage);
void damage_destroy(struct damage *damage);
