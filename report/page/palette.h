/*
 * The colours of a flame graph's boxes, and what each means. The page and the SVG both take them
 * from here. All are pale enough for text in INK to have a contrast of 4.5:1.
 */
#pragma once

#include "format/waits.h"

#define INK "#111111"

enum paint {
	/* By what the function is. */
	PAINT_PROGRAM,
	PAINT_LIBRARY,
	PAINT_JIT,
	PAINT_KERNEL,
	PAINT_NAMELESS,
	PAINT_COMMAND,
	PAINT_REMARK,
	/* Under --wall. */
	PAINT_RUNNING,
	PAINT_RUNNABLE,
	PAINT_BLOCKED,
	PAINT_UNEXPLAINED,
	/* In a comparison. */
	PAINT_MUCH_MORE,
	PAINT_MORE,
	PAINT_NOISE,
	PAINT_LESS,
	PAINT_MUCH_LESS,
	PAINTS,
};

#define STATE_PAINTS (PAINT_UNEXPLAINED - PAINT_RUNNING + 1)

struct paint_kind {
	const char *key; /* for the page's script */
	const char *legend, *colour;
};

extern const struct paint_kind paint_kinds[PAINTS];

enum paint paint_of_state(enum thread_state state);
