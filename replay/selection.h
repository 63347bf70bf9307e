/* Which samples the user wants to see. */
#pragma once

#include "format/sample.h"
#include "replay/time_ranges.h"
#include "symbols/binary.h"

/* Comma-separated lists, as typed. */
struct selection_options {
	const char *comms, *pids, *tids, *dsos, *symbols, *cpus, *time;
};

struct selection {
	struct table comms, pids, tids, dsos, symbols, cpus;
	/* These three are the chronicle's to fill, by the recording's own clock. */
	time_range_vec times;
	time_range_vec repeats; /* what earlier windows hold */
	bool awaits_clock;	/* to make `times` of a range by the wall clock */
	bool by_moment, by_task, by_place;
};

MUST_USE struct sift_error *selection_open(struct selection *selection,
					   const struct selection_options *options,
					   struct names *names);
/* By time and CPU. */
bool selection_has_moment(const struct selection *selection, const struct sample *sample);
bool selection_has_task(const struct selection *selection, const struct sample *sample,
			const struct name *comm);
bool selection_has_place(const struct selection *selection, const struct binary *binary,
			 const struct name *function);
void selection_destroy(struct selection *selection);

static inline bool selection_is_repeat(const struct selection *selection, uint64_t time)
{
	return time_ranges_meet(&selection->repeats, (struct time_range){time, time});
}
