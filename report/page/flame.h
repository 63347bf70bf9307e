/*
 * A flame is what a flame graph is drawn from: one event of a profile, or of the two sides of a
 * comparison. The page and the SVG are both made of it. Its nouns:
 *
 * - A *function* is what a box is named after. That is also a command, at the root of each stack, a
 *   binary whose code has no names, and a remark such as "[truncated]".
 * - A *stack* is functions, from the root on, with the one whose self time it is, and its state.
 * - A *cell* has the tally of one stack in one thread, interval and source line.
 *
 * It names nothing that its samples don't show. Once finished, all is in an order that follows from
 * the content, so a box is a run of neighbouring stacks.
 */
#pragma once

#include "report/diff/kinship.h"
#include "report/page/hot_lines.h"
#include "report/page/palette.h"
#include "report/profile/labels.h"
#include "report/views/timeline.h"

struct flame_function {
	const struct name *name, *binary; /* the latter may be NULL */
	enum paint paint;
	bool is_inlined;
};

/* Its name, safe as text, and without long template arguments. */
void flame_function_print_short(const struct flame_function *function, struct out *out);

struct flame_thread {
	uint32_t pid, tid;
	const struct name *comm; /* its last */
	uint64_t last_seen;
};

struct flame_cell {
	uint32_t stack;
	uint32_t slot;	 /* its interval, from 1; 0: unknown */
	uint32_t thread; /* in a comparison: 0 for the baseline, and 1 for the other side */
	uint32_t line;	 /* from 1; 0: unknown */
	struct tally tally;
};

struct flame {
	VEC(struct flame_function) functions;
	VEC(struct flame_thread) threads;
	VEC(struct flame_cell) cells; /* by stack, slot, thread and line */
	struct stack_set stacks;      /* read them with flame_stack() */
	struct hot_lines lines;
	struct tally total;
	struct table function_ids, thread_ids;
};

/* Some samples of one profile. */
struct flame_source {
	const struct profile *profile;
	uint32_t event;
	const bool *is_chosen; /* by a sample's own place; NULL: all are */

	/* For a page of one profile, which then needs threads, times and INSTRUCTIONS_ON_LINES. */
	struct line_finder *lines;
	const struct timeline *timeline;

	/* For a comparison, in which code has the baseline's names. */
	struct kinship *kinship;
	uint32_t side;
};

void flame_add(struct flame *flame, const struct flame_source *source);
void flame_finish(struct flame *flame);
void flame_destroy(struct flame *flame);

struct flame_stack {
	const uint32_t *functions; /* these and `own` are indexes plus 1 */
	uint32_t depth, own;
	enum paint state; /* PAINT_RUNNING, but under --wall */
};

struct flame_stack flame_stack(const struct flame *flame, uint32_t index);

/* As in the table, that is the period, if the recording has any. */
static inline uint64_t flame_weight(const struct flame *flame, struct tally tally)
{
	return flame->total.period ? tally.period : tally.samples;
}
