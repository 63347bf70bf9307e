/*
 * What the recordings of one side tell of each row: how much it weighs, and how that varies from
 * sample to sample, along each recording, and from one recording to the next. These are only sums,
 * which noise.h judges.
 */
#pragma once

#include "report/profile/profile.h"

/* A row's share, along a recording, is resolved into this many of the slowest cosines. What is
 * quicker than those, such as the rounds of a loop, evens out in the row's sum. */
#define WAVES 16

/* A row's samples in one slice of a recording's time. */
struct slice_tally {
	uint32_t row, slice;
	struct tally tally;
};

/* All are sums over the recordings. */
struct row_evidence {
	struct tally tally;
	double squares;	    /* of the samples' periods: the variance, if they were independent */
	double wave_energy; /* the mean square of the waves: the variance, as the slices have it */
	double run_squares, run_products; /* its period in each, times itself and times the total */
	float waves[WAVES];
};

struct side_evidence {
	uint32_t runs; /* the recordings that have samples */
	struct tally total;
	double total_squares; /* of each recording's total */
	double duration_ns;   /* NaN unless all of them watched something that went on regardless */
	VEC(struct row_evidence) rows;
};

/* One recording. The cells are distinct, and sorted by row and then by slice. */
void evidence_add(struct side_evidence *evidence, const struct slice_tally *cells, size_t count,
		  uint32_t slices);
void evidence_destroy(struct side_evidence *evidence);

/* How many times as long a recording of `after` is; NaN if the program set their lengths. */
static inline double length_ratio(const struct side_evidence *before,
				  const struct side_evidence *after)
{
	return after->duration_ns / after->runs / (before->duration_ns / before->runs);
}
