/*
 * The lines of the table: each row of a projection, and under one that is unfolded its callers and
 * callees, as far as those are unfolded. Only rows that come into view are looked into, so a table
 * of any length can be unfolded at once. What is unfolded is kept by ids that are made of names,
 * and so outlasts a new picture or query.
 */
#pragma once

#include "report/tui/pane.h"

enum fold {
	FOLDED,
	UNFOLDED,
	UNFOLDED_BELOW, /* and all below it that is over the threshold */
};

struct outline_line {
	const struct call_node *node; /* NULL for the row itself */
	uint64_t id;
	uint32_t indent;
	bool is_callee;
	bool can_unfold, is_unfolded;
	bool is_only_way; /* it has all of the line above, and so needs no figure */
};

struct outline_row {
	size_t index; /* among the projection's rows */
	struct call_tree callers, callees;
	VEC(struct outline_line) lines;
};

struct outline {
	struct browser *browser;
	struct table foldings;		/* by id */
	enum fold others;		/* of the rows that aren't in that */
	VEC(struct outline_row *) rows; /* those that were looked at lately */
};

/* A line of the table. */
struct position {
	size_t row, line;
};

/* These three are for a projection that has rows. What they return lasts until the next call. */
const struct outline_row *outline_row(struct outline *outline, size_t index);
const struct outline_line *outline_line(struct outline *outline, struct position position);
/* Stops at either end. */
struct position outline_move(struct outline *outline, struct position from, ptrdiff_t distance);

void outline_fold(struct outline *outline, uint64_t id, enum fold folding);
void outline_fold_all(struct outline *outline, enum fold folding);
/* Before the projection changes. */
void outline_forget(struct outline *outline);
void outline_destroy(struct outline *outline);
