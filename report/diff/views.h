/* What is made of a finished diff. */
#pragma once

#include "report/diff/comparison.h"

/* With the names of a renamed binary and of its original. */
#define KIN_NOTE "%s is taken for a build of %s, and shown as that"

/* A way in which the sides were not recorded alike. */
struct mismatch {
	const char *cause; /* as JSON has it */
	char *text;	   /* may quote a recording unescaped */
};

typedef VEC(struct mismatch) mismatch_vec;

/* warnings.c */
void mismatches_find(mismatch_vec *mismatches, const struct diff *diff);
void mismatches_destroy(mismatch_vec *mismatches);
/* text.c */
void diff_print_text(const struct diff *diff, const mismatch_vec *mismatches, struct out *out);
/* json.c */
void diff_print_json(const struct diff *diff, const mismatch_vec *mismatches, struct out *out);
/* gate.c: --fail-above. */
MUST_USE struct sift_error *diff_check_gate(const struct diff *diff);

static inline const char *side_name(const struct diff *diff, size_t side)
{
	return diff->options->sides.items[side].name;
}
