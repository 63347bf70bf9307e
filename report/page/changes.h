/* What diff found, for the functions of a flame that has two sides. */
#pragma once

#include "base/json.h"
#include "report/diff/comparison.h"
#include "report/page/flame.h"

struct function_change {
	struct time_change change; /* of its self time; NaN if it has none */
	/* If it is significant, the ratio that its time would have had without a change. Else 0. */
	double pace;
};

/* Arrays of two are by side, the baseline first. */
struct flame_changes {
	VEC(struct function_change) functions;
	double runs[2];	    /* its recordings */
	uint64_t wholes[2]; /* the period of those, which the shares are of */
	/* A box whose time changed by a ratio between these only moved with the rest. */
	double least_pace, most_pace;
	double least_gain; /* that is worth judging a whole box for */
};

/* In the periods of a side's mean recording. Each variance is that of independent samples. */
struct box_change {
	double times[2], variances[2];
	/* Of the stacks in it whose own function diff calls significant, at the baseline's pace. */
	double gain, gain_variance;
};

void flame_changes_find(struct flame_changes *changes, const struct flame *flame,
			const struct event_comparison *comparison, size_t side);
/* Adds a cell's part in a box. */
void box_change_add_cell(struct box_change *box, const struct flame_changes *changes,
			 const struct flame *flame, const struct flame_cell *cell);
void box_change_add(struct box_change *box, const struct box_change *more);
/* docs/page.md has the rule, and script/comparison.js follows it too. */
enum paint paint_of_change(const struct flame_changes *changes, const struct box_change *box);
/* The members "rule", and "changes": by function, null or [ratio, low, high, pace]. There, null is
 * unbounded. */
void flame_changes_print_json(const struct flame_changes *changes, struct json *json);
void flame_changes_destroy(struct flame_changes *changes);

/* By the names of a row of diff's, either of which may be NULL. */
static inline uint64_t row_key(const struct name *binary, const struct name *function)
{
	return (uint64_t)(binary ? binary->id + 1 : 0) << 32 | (function ? function->id + 1 : 0);
}
