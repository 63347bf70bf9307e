/*
 * Which changes are more than noise. docs/diff.md has the method and what it assumes.
 *
 * A row's time is multiplied by some ratio from one side to the other, and so is that of the rest
 * of the program: the *drift*, which a busy machine or a longer recording causes. An unchanged row
 * follows the drift, more or less closely. So a row has changed only if its ratio is further from
 * the drift than its samples, its recordings and the other rows make plausible.
 */
#pragma once

#include "report/diff/evidence.h"

/* Ratios of time, of which 1 is no change. They are infinite for what is new. */
struct time_change {
	double ratio, low, high; /* NaN: unknown */
};

/* What the drift doesn't explain. */
struct finding {
	struct time_change change;
	double gain; /* of time, at the baseline's pace */
};

struct judgement {
	VEC(struct finding) rows;
	struct time_change total; /* its bounds take several recordings on each side */
	double drift;		  /* NaN: too few rows tell of it */
	bool is_unanimous;	  /* enough rows agree on the drift for it to be believed */
};

/*
 * The two have the same rows, and each has a recording. If nothing has changed, `risk` is the most
 * that the chance may be of any row being significant.
 */
void noise_judge(struct judgement *judgement, const struct side_evidence *before,
		 const struct side_evidence *after, double risk);
/* It looks only at the number of runs and their totals. */
struct time_change noise_judge_total(const struct side_evidence *before,
				     const struct side_evidence *after, double risk);
void judgement_destroy(struct judgement *judgement);

/* The value that Student's t exceeds, either way, with this chance. */
double student_bound(double chance, double freedom);

static inline bool is_significant(struct time_change change)
{
	return change.low > 1 || change.high < 1;
}
