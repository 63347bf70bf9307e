/*
 * Whose a JIT's file is. It is named after a pid and outlives its process, so only its time can
 * tell: it must have been written last while the process lived. File times are coarse, and some
 * recordings place their clock only roughly, so a file is refused only if it can't be the right
 * one.
 */
#pragma once

#include <time.h>

#include "symbols/binary.h"

enum jit_place {
	JIT_IN_PLACE, /* where the runtime wrote it */
	JIT_SAVED,    /* with the recording. Some copies have the time of their saving. */
	JIT_VOUCHED,  /* under --symfs, where it may have been copied at any time */
};

struct jit_age {
	bool is_too_old, is_too_new;
	bool is_replaced; /* too new, and surely by a later process */
	/* It was written last between these, on the clock of the records. */
	uint64_t not_before, not_after;
};

struct jit_age jit_age_of(const struct binary *binary, struct timespec modified,
			  enum jit_place place);
