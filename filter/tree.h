/* A parsed filter, on its way to a decision table. Private to filter/. */
#pragma once

#include "filter/filter.h"
#include "filter/terms.h"

enum comparison {
	COMPARE_EQUAL,
	COMPARE_NOT_EQUAL,
	COMPARE_AT_MOST,
	COMPARE_AT_LEAST,
	COMPARE_LESS,
	COMPARE_GREATER,
	COMPARE_ANY_BIT,
};

enum node_kind {
	NODE_COMPARISON,
	NODE_ALL,
	NODE_ANY,
};

struct node {
	enum node_kind kind;
	bool negated;
	bool bracketed;
	const char *start, *end; /* its text */
	uint32_t steps;		 /* how many it lowers to */
	struct node *first, *last, *next;

	const struct term *term;
	enum comparison comparison;
	__u64 value[2];
};

/* Appends the steps of a clause, which go on to the step after them unless `is_last`. */
void lower_clause(struct filter *filter, const struct node *clause, bool is_last);
