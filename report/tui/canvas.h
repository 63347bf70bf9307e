/*
 * What the browser draws on: a grid of cells, which cli/ puts on a terminal. Only characters that
 * the locale can print get into a cell, so no text can steer the terminal or upset the columns.
 */
#pragma once

#include <wchar.h>

#include "base/out.h"
#include "base/vec.h"

/* What something is. Its colour, or without colours its weight, is the screen's choice. */
enum ink {
	INK_PLAIN,
	INK_BAR,
	INK_HEADING,
	INK_FAINT,
	INK_WARM,
	INK_HOT,
	INK_GOOD,
	INK_WARNING,
	INK_SOURCE,
	INK_CURSOR,
	/* Of a flame graph's boxes. The first three come in two shades, to tell neighbours apart.
	 */
	INK_PROGRAM,
	INK_LIBRARY = INK_PROGRAM + 2,
	INK_KERNEL = INK_LIBRARY + 2,
	INK_NAMELESS = INK_KERNEL + 2,
	INK_MATCH,
	INK_CHOSEN,
	INK_COUNT,
};

struct glyph {
	wchar_t text[3]; /* a character and an accent. Empty in the second cell of a wide one. */
	enum ink ink;
};

struct canvas {
	int width, height;
	bool is_unicode, has_colours;
	VEC(struct glyph) cells;
};

/* Writes along one row, and no further than `end`. */
struct pen {
	struct canvas *canvas;
	int row, column, end;
	int skip; /* so many columns of what comes are left out */
	enum ink ink;
};

/* Blanks it, at this size. */
void canvas_reset(struct canvas *canvas, int width, int height);
/* As a line of text. */
void canvas_print_row(const struct canvas *canvas, int row, struct out *out);
void canvas_destroy(struct canvas *canvas);

/* At the start of a row. One outside the canvas writes nothing. */
struct pen canvas_pen(struct canvas *canvas, int row, enum ink ink);
/* Of UTF-8. */
void pen_text(struct pen *pen, const char *text);
PRINTF(2, 3) void pen_printf(struct pen *pen, const char *format, ...);
/* Takes exactly that many columns. What is too long ends in an ellipsis. */
void pen_field(struct pen *pen, const char *text, int width);
/* Blanks, up to that column. */
void pen_fill(struct pen *pen, int column);
/* Gives all that is in its row from `column` on this ink. */
void pen_mark(const struct pen *pen, int column, enum ink ink);

/* In columns. */
int text_width(const char *text);
/* The same, but at least one, and ending after a blank if one is near enough. */
size_t text_wrap(const char *text, int width);

static inline enum ink ink_of_percent(double percent)
{
	return percent >= 5 ? INK_HOT : percent > 0.5 ? INK_WARM : INK_PLAIN;
}
