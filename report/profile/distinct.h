/* A projection of a profile: each task's stacks once, with what all the sheets have of them. */
#pragma once

#include "report/profile/profile.h"

struct distinct_stack {
	const struct sheet *sheet;
	const struct bucket *bucket; /* the first that was seen */
	struct tally tally;
};

struct distinct_stacks {
	VEC(struct distinct_stack) all; /* in the order in which they were first seen */
};

/* Those whose own place is selected. */
void distinct_stacks_find(struct distinct_stacks *stacks, const struct profile *profile,
			  const struct selection *selection);
void distinct_stacks_destroy(struct distinct_stacks *stacks);
