/*
 * A projection of a profile: its stacks as lists of labels, from the command to the leaf. Folded
 * stacks are these. Labels are numbered in the order of the alphabet.
 */
#pragma once

#include "report/profile/profile.h"

struct labelled_stack {
	uint32_t *labels;
	uint32_t depth;
	struct tally tally;
};

/* Distinct stacks. */
struct stack_set {
	VEC(struct labelled_stack) all;
	struct table by_hash;
	struct arena arena;
};

/* The index of the stack with these labels, which starts with an empty tally. */
uint32_t stack_set_intern(struct stack_set *set, const u32_vec *labels);
void stack_set_destroy(struct stack_set *set);
/* Label by label. */
int labelled_stack_compare(const struct labelled_stack *a, const struct labelled_stack *b);

/* It can be filled again for another event. */
struct labelled_stacks {
	const struct profile *profile;
	const struct selection *selection;
	struct alphabet alphabet; /* by label */
	uint32_t *by_place, truncated;

	struct stack_set set; /* sorted */
	struct tally total;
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
