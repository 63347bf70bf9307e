/*
 * A projection of a profile: its stacks as lists of labels, from the command to the leaf. Flame
 * graphs are made of these. Labels are numbered in the order of the alphabet.
 */
#pragma once

#include "report/profile/profile.h"

struct labelled_stack {
	const uint32_t *labels;
	uint32_t depth;
	struct tally tally;
};

/* It can be filled again for another event. */
struct labelled_stacks {
	const struct profile *profile;
	const struct selection *selection;
	struct alphabet alphabet; /* by label */
	uint32_t *by_place, truncated;

	VEC(struct labelled_stack) all; /* distinct, and sorted */
	struct tally total;
	struct arena arena;
};

void labelled_stacks_open(struct labelled_stacks *stacks, const struct profile *profile,
			  const struct selection *selection);
/* With those of one event whose own place is selected. */
void labelled_stacks_fill(struct labelled_stacks *stacks, uint32_t event);
void labelled_stacks_destroy(struct labelled_stacks *stacks);

static inline const struct name *label_name(const struct labelled_stacks *stacks, uint32_t label)
{
	return stacks->alphabet.sorted.items[label];
}

/* A function's share of the samples and of the period, in percent. */
struct shares {
	const struct name *function;
	double of_samples, of_period;
};

/* Of the function whose two shares, by itself or with its callees, are furthest apart. */
struct shares labelled_stacks_widest_gap(const struct labelled_stacks *stacks);
