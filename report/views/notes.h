/* What a user should know about a profile that its output doesn't show, as remarks. */
#pragma once

#include "replay/worker.h"

#define NOTEWORTHY_PERCENT 1.0

/* Skipped data and disorder. */
void notes_on_oddities(struct recordings recordings, const struct remarks *remarks);
/* The verdict's warnings, and those. */
void notes_on_recordings(struct recordings recordings, const struct remarks *remarks);
/* Missing names and truncated stacks. */
void notes_on_gaps(struct recordings recordings, const struct gaps *gaps,
		   const struct remarks *remarks);
/* stack_notes.c: that part of them. */
void notes_on_stacks(struct recordings recordings, const struct stack_ends *ends,
		     const struct remarks *remarks);
