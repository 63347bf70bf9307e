/* A profile's stacks as lists of labels, from the command to the leaf: what a flame graph is made
 * of. */
#pragma once

#include "report/views/profile.h"

struct labelled_stack {
	const uint32_t *labels; /* indexes into `names` */
	uint32_t depth;
	uint64_t samples;
};

struct labelled_stacks {
	VEC(struct labelled_stack) all; /* distinct, and sorted */
	VEC(const struct name *) names; /* sorted */
	struct arena arena;
};

/* Those of one event whose own place is selected. */
void labelled_stacks_build(struct labelled_stacks *stacks, struct profile *profile,
			   const struct selection *selection, uint32_t event);
void labelled_stacks_destroy(struct labelled_stacks *stacks);

/* "comm;root;...;leaf COUNT" */
void folded_print(struct profile *profile, const struct selection *selection, uint32_t event,
		  struct out *out);
