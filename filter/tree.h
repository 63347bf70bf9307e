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
	COMPARE_GLOB,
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
	bool is_late;		 /* it, or a part of it, is beyond the kernel */
	const char *start, *end; /* its text */
	uint32_t steps;		 /* how many it lowers to */
	struct node *first, *last, *next;

	const struct term *term;
	enum comparison comparison;
	const char *written; /* the comparison alone, without a "!" or brackets around it */
	const char *name;    /* the value, if it is one */
	__u64 value[2];
	__u64 mask[2]; /* of a command: the bytes that count */
};

/* Appends a clause, and its steps to the early or the late table. */
void lower_clause(struct filter *filter, const struct node *clause);
/* After the last clause. */
void lower_finish(struct filter *filter);

/* As filter_parse(), but appends to the clauses that the filter has, and leaves its text alone. */
MUST_USE struct sift_error *parse_clauses(struct filter *filter, const char *text,
					  cgroup_resolver *resolve);
