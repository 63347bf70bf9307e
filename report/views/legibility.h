/* The part of the summary that says how many samples have a name, and how many stacks are whole. */
#pragma once

#include "base/json.h"
#include "replay/worker.h"

/* Of one recording, or one worker's part of that. */
struct legibility {
	uint64_t samples, named;
	uint64_t stacks, ends[STACK_ENDS];
	struct unwound_tally unwound; /* of those stacks, the ones that were written unwound */
};

/* On any worker, into a `legibility` of its own. */
void legibility_add_batch(struct legibility *legibility, struct worker *worker,
			  const struct batch *batch);
void legibility_add(struct legibility *sum, const struct legibility *part);
void legibility_print(const struct legibility *legibility, struct out *out);
/* Who unwound how many, and why some stop early. As one line, without its end. */
void legibility_print_unwound(const struct unwound_tally *tally, struct out *out);
/* NULL: names were not looked up. */
void legibility_print_json(const struct legibility *legibility, struct json *json);
