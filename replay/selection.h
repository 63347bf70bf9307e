/* Which samples the user wants to see. */
#pragma once

#include "format/sample.h"
#include "symbols/binary.h"

/* Comma-separated lists, as typed. */
struct selection_options {
	const char *comms, *pids, *tids, *dsos, *symbols, *cpus, *time;
};

struct time_range {
	uint64_t first, last;
};

struct selection {
	struct table comms, pids, tids, dsos, symbols, cpus;
	VEC(struct time_range) times;
	bool by_moment, by_task, by_place;
};

/* A --time in percent makes it read `path` for the first and last sample. */
MUST_USE struct sift_error *selection_open(struct selection *selection,
					   const struct selection_options *options,
					   struct names *names, const char *path);
/* By time and CPU. */
bool selection_has_moment(const struct selection *selection, const struct sample *sample);
bool selection_has_task(const struct selection *selection, const struct sample *sample,
			const struct name *comm);
bool selection_has_place(const struct selection *selection, const struct binary *binary,
			 const struct name *function);
void selection_destroy(struct selection *selection);
