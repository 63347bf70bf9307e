/*
 * A picture is all that the browser knows at one moment: a finished profile, and in words what the
 * recordings say of themselves. It never changes. While a file is read, and in `top`, one thread
 * makes picture after picture, and the browser moves on to the latest.
 */
#pragma once

#include "replay/replay.h"
#include "report/profile/profile.h"

enum picture_stage {
	PICTURE_PARTIAL, /* the reading goes on, and there is no verdict yet */
	PICTURE_WHOLE,
	PICTURE_LIVE,
};

struct picture {
	struct profile profile;
	struct binaries *binaries;
	struct recordings recordings; /* of a partial one, only the selection and the placement may
					 be looked at */
	enum picture_stage stage;
	double read_share;   /* of a partial one; NaN: unknown */
	uint32_t *stand_ins; /* for call trees; NULL: the viewer makes them if it needs them */
	int fd;		     /* of a live one: the recording that it is of */

	/* All are safe on a terminal, but for their newlines. */
	bool warns;
	struct out verdict; /* its first line stands for all */
	struct out details; /* the ledger, the whole verdict and the notes */
	struct out notes;   /* what the text report would say on stderr */
	struct out header;

	/* Frees it, with what its maker has put around it. */
	void (*release)(struct picture *picture);
};

/* What a profile must keep so that every key of the browser works, besides what `least` has. */
struct profile_plan picture_plan(struct profile_plan least, const struct replay_options *options);
/* After the replay has run: finishes the profile, and puts the rest into words. */
void picture_finish(struct picture *picture, const struct replay *replay);
/* The warnings and the notes, as the text report has them. */
void picture_remark(const struct picture *picture, const struct remarks *remarks);
/* For `release`. */
void picture_destroy(struct picture *picture);

/* Are the times of its tasks those of the wall clock? */
static inline bool picture_is_on_wall(const struct picture *picture)
{
	return picture->recordings.count && picture->recordings.items[0]->placement.wall_ns;
}

static inline void picture_free(struct picture *picture)
{
	if (picture)
		picture->release(picture);
}
