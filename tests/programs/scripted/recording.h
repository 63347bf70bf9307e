/*
 * The perf.data that a script describes. It is laid out from the kernel's specification and
 * docs/format.md, and shares no code with the reader that it tests.
 */
#pragma once

#include <linux/perf_event.h>

#include "buffer.h"
#include "script.h"

#define MOST_EVENTS 20000
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

struct scripted_event {
	struct perf_event_attr attr;
	struct text name;
	uint32_t members; /* of the group that it leads, itself included */
};

struct recording {
	struct scripted_event events[MOST_EVENTS]; /* an event's id is its place here, from 1 */
	uint32_t event_count;
	struct buffer records, build_ids;
	uint64_t first_sample_ns, last_sample_ns;
	uint64_t wall_ns, own_ns; /* one moment on both clocks; 0: it has no wall clock */
	struct text option;	  /* that its recorder was given */
};

/* records.c */
void recording_define_names(struct script *script);
void recording_add(struct recording *recording, struct script *script, const char *verb);

/* container.c */
void recording_write_file(const struct recording *recording, FILE *file);
/* What a pipe has before its records. */
void recording_write_preamble(const struct recording *recording, FILE *file);
