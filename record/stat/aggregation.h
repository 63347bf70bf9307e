/* The ways to gather spots into columns. To add one, add a row to the table in aggregation.c. */
#pragma once

#include "record/stat/counts.h"

struct aggregation_kind {
	const char *name;    /* in JSON and CSV, and after --per- */
	const char *heading; /* in the table of intervals */
	int width;	     /* of a label in the table */
	int in_file;	     /* its number in a STAT_CONFIG record */
};

extern const struct aggregation_kind aggregation_kinds[AGGREGATIONS];

/* Its rows say how many CPUs they are of, and come part by part. */
static inline bool aggregation_has_parts(enum aggregation aggregation)
{
	return aggregation >= AGGREGATE_CORE;
}

/* The label of the spot's column. To be freed. */
char *aggregation_label(const struct counts *counts, const struct counted_spot *spot);
/* Can the first spot be gathered so? */
MUST_USE struct sift_error *aggregation_check(const struct counts *counts);
