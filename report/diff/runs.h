/*
 * A run is one recording of one side, or one stretch of a timeline, read into a profile of its own,
 * in slices of time.
 */
#pragma once

#include "report/diff/options.h"

struct recorded_run {
	uint32_t side;
	struct replay_options options;
	struct consumer consumer;
	struct replay replay;
	struct profile profile;
	struct source_labels *sources; /* by place, if a key looks at them */
};

struct runs {
	VEC(struct recorded_run *) all; /* by side */
	VEC(const struct recording *) recordings;
	struct gaps gaps;
	unsigned int details, aspects; /* that the keys look at */
	bool has_stacks;
};

MUST_USE struct sift_error *runs_read(struct runs *runs, const struct diff_options *options,
				      const struct workshop *workshop);
void runs_destroy(struct runs *runs);

/* What an event of its profile was recorded as. NULL for the merged events of a hybrid machine. */
const struct event *run_event(const struct recorded_run *run, uint32_t index);
/* Or NULL. */
const char *run_filter(const struct recorded_run *run, uint32_t index);

/* The first, which stands for all those of a stretch. */
static inline const struct recording *run_recording(const struct recorded_run *run)
{
	return run->replay.recordings.items[0];
}

/* How long the stretch is that a side's --time chose, without gaps; 0 unless it has just one run.
 */
uint64_t runs_stretch_ns(const struct runs *runs, size_t side);

static inline struct recordings runs_recordings(const struct runs *runs)
{
	return (struct recordings){runs->recordings.items, runs->recordings.count};
}
