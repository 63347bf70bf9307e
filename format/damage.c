#include "format/damage.h"

#include <inttypes.h>

struct sift_error *damage_note(struct damage *damage, struct sift_error *error)
{
	if (!error || error->kind != SIFT_ERROR_DAMAGED)
		return error;
	if (damage->places++)
		sift_error_free(error);
	else
		damage->first = error;
	return NULL;
}

struct sift_error *damage_report(const struct damage *damage)
{
	if (!damage->places)
		return NULL;

	struct sift_error *error = error_damaged("%s", damage->first->message);

	if (damage->places > 1)
		error = error_advise(error, "That is the first of %" PRIu64 " faults",
				     damage->places);
	if (damage->places > 1 && damage->skipped_bytes)
		error = error_advise(error, "In all, %" PRIu64 " bytes were skipped",
				     damage->skipped_bytes);
	return error;
}

void damage_destroy(struct damage *damage)
{
	sift_error_free(damage->first);
	*damage = (struct damage){};
}
