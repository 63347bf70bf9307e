/* Which samples the user wants to see. */
#pragma once

#include "format/reader.h"
#include "replay/time_ranges.h"
#include "symbols/binary.h"

/* Comma-separated lists, as typed. */
struct selection_options {
	const char *comms, *pids, *tids, *dsos, *symbols, *cpus, *time;
	const char *symbol_part; /* which a function's name must have */
	/* Events, from a sample of the first of which to one of the second the others are shown. */
	const char *switch_on, *switch_off;
	bool shows_switches;
};

struct selection {
	struct table comms, pids, tids, dsos, symbols, cpus;
	const char *symbol_part; /* or NULL */
	/* These four are the chronicle's to fill, by the recording's own clock. */
	time_range_vec times;
	/* What earlier windows hold: of the kernel's records, and of the recorder's accounts. */
	time_range_vec repeats, repeated_accounts;
	bool awaits_clock; /* to make `times` of a range by the wall clock */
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

static inline bool selection_is_repeat(const struct selection *selection, uint32_t record_type,
				       uint64_t time)
{
	return time_ranges_meet(record_is_extended(record_type) ? &selection->repeated_accounts
								: &selection->repeats,
				(struct time_range){time, time});
}

/* By time and CPU, and unless an earlier window has it. */
static inline bool selection_has_record(const struct selection *selection,
					const struct record *record)
{
	return !selection_is_repeat(selection, record->header->type, record->sample.time) &&
	       selection_has_moment(selection, &record->sample);
}
