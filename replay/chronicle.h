/*
 * The inputs of one replay, as one stretch of time. It is settled before any of them is read:
 *
 * - *The timeline.* Several inputs lie on the wall clock if all have an anchor, and otherwise where
 *   their own times put them.
 * - *What --time means* in each one's own times. One that a range by the wall clock misses is not
 *   read at all.
 * - *Repeats.* The windows of one rolling recorder overlap. A sample is taken from the window that
 *   ended first, and is passed over in the others.
 * - *The whole length* of each wait that comes in pieces.
 */
#pragma once

#include "format/reader.h"
#include "replay/recording.h"
#include "replay/survey.h"
#include "replay/waits/lengths.h"

struct chronicled {
	const char *name, *path; /* the two differ for an archive */
	struct survey survey;
};

struct chronicle {
	VEC(struct chronicled) inputs; /* the caller's to fill, with names and paths */
	const char *time;	       /* as typed; or NULL */
	time_range_vec ranges; /* by the clock that they were typed in; shares, on the timeline */
	bool is_on_wall, keeps_repeats;
	bool joins_pieces; /* for a filter that asks about `period` */
	wait_pieces pieces;
};

/* Leaves the inputs that are to be read. */
MUST_USE struct sift_error *chronicle_settle(struct chronicle *chronicle);
/* Before the recording is opened. */
void chronicle_place(const struct chronicle *chronicle, struct recording *recording);
/* For each record of a recording whose selection awaits its clock. */
MUST_USE struct sift_error *chronicle_date_stream(const struct chronicle *chronicle,
						  struct recording *recording,
						  const struct record *record);
/* After the reading: tells of a --time that met nothing. Only one by the wall clock is an error. */
MUST_USE struct sift_error *chronicle_check_met(const struct chronicle *chronicle,
						struct recordings recordings,
						const struct remarks *remarks);
void chronicle_destroy(struct chronicle *chronicle);

/* If an earlier window has this record too, counts it among the recording's repeats. */
bool recording_take_repeat(struct recording *recording, const struct record *record);
/* From the first sample of all to the last, on the timeline. It ends at 0 if unknown. */
struct time_range recordings_span(struct recordings recordings);
/* How much of the timeline was both recorded and selected. */
uint64_t recordings_selected_ns(struct recordings recordings);
