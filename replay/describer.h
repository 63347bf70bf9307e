/*
 * Keeps a recording's description up to date: its origin, its architecture, its tracing data and
 * the names of its tracepoints. A file has all that in its header. A pipe tells of itself in runs
 * of records, which are taken in together.
 */
#pragma once

#include "replay/conveyor.h"
#include "replay/machine.h"

struct describer {
	struct recording *recording;
	const struct meta *meta;
	struct machine *machine;
	struct conveyor *conveyor; /* drained before anything changes that workers read */
	bool is_file;

	bool has_news;
	struct tracepoints *tracepoints;
	size_t named_events;
};

/* What a recording says of its origin. That leaves out what its file says. */
struct origin describer_origin(const struct meta *meta);

/* Once the header has been read. */
void describer_begin(struct describer *describer);
/* Of any record but a sample. */
void describer_note(struct describer *describer, const struct record *record);
/* If it has news: before the next record of an event, and at the end. */
void describer_catch_up(struct describer *describer);
void describer_destroy(struct describer *describer);
