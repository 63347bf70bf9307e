/*
 * When each process of a recording ended. A sample is named before the records after it have been
 * read, and yet they decide whose a JIT's file is. So a recording that needs to know is read twice.
 */
#pragma once

#include "base/vec.h"

struct process_end {
	uint32_t pid;
	bool is_succeeded; /* the pid lives again: by an exec, or in a later process */
	uint64_t time;
};

struct jit_census {
	VEC(struct process_end) ends;	/* by pid, and then by time */
	uint64_t first_time, last_time; /* of any record; 0: none has a time */
};

/* Of as much as can be read. */
struct jit_census *jit_census_take(const char *recording);
/* The first after `born`; NULL if the process outlived the recording. */
const struct process_end *jit_census_end(const struct jit_census *census, uint32_t pid,
					 uint64_t born);
void jit_census_free(struct jit_census *census);
