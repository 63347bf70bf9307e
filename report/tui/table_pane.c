/* The table, with callers and callees under its rows. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "report/tui/outline.h"
#include "report/views/table/rows.h"

#define PERCENT_WIDTH 9
#define COUNT_WIDTH 13
#define LEAST_KEY_WIDTH 8
#define SIDEWAYS_STEP 8

struct table_pane {
	struct pane pane;
	struct outline outline;
	struct position cursor, top;
	int sideways;
	/* They only grow, so that the columns stand still. */
	struct {
		const struct sort_key *key;
		int width;
	} columns[MAX_KEYS];

	/* Where the cursor was in the last projection, while it is still to be put into this one.
	 */
	bool is_adrift;
	uint64_t row_id, line_id;
	ptrdiff_t lines_above;
};

static const struct projection *projection_of(const struct table_pane *own)
{
	return own->outline.browser->shown.projection;
}

static bool is_before(struct position a, struct position b)
{
	return a.row < b.row || (a.row == b.row && a.line < b.line);
}

/* A cursor that was never moved stays at the top, unless a search has put it there. */
static void forget(struct browser *browser, struct pane *pane)
{
	struct table_pane *own = (struct table_pane *)pane;
	const bool ends_search =
		*browser->shown.projection->query.search && !*browser->query.search;

	if (!own->is_adrift && browser->shown.projection->rows.count &&
	    (own->cursor.row || own->cursor.line || ends_search)) {
		own->is_adrift = true;
		own->row_id = outline_line(&own->outline, (struct position){own->cursor.row})->id;
		own->line_id = outline_line(&own->outline, own->cursor)->id;
	}
	own->cursor = own->top = (struct position){};
	outline_forget(&own->outline);
}

static void find_cursor(struct table_pane *own)
{
	const struct projection *projection = projection_of(own);
	scoped(out) struct out scratch = {};

	for (size_t row = 0; own->is_adrift && row < projection->rows.count; row++) {
		if (projection_row_id(projection, projection->rows.items[row], &scratch) !=
		    own->row_id)
			continue;

		const struct outline_row *found = outline_row(&own->outline, row);

		own->cursor.row = row;
		vec_each(line, &found->lines)
			if (line->id == own->line_id)
				own->cursor.line = (size_t)(line - found->lines.items);
		own->top = outline_move(&own->outline, own->cursor, -own->lines_above);
		break;
	}
	own->is_adrift = false;
}

/* NULL if it has no rows. */
static struct table_pane *table_of(struct browser *browser)
{
	struct table_pane *own = (struct table_pane *)browser->panes[0];

	find_cursor(own);
	return browser->shown.projection->rows.count ? own : NULL;
}

static void fit(struct table_pane *own, int height)
{
	struct outline *outline = &own->outline;

	own->cursor = outline_move(outline, own->cursor, 0);
	own->top =
		outline_move(outline, is_before(own->cursor, own->top) ? own->cursor : own->top, 0);

	const struct position bottom = outline_move(outline, own->top, height - 1);

	own->top = outline_move(outline, is_before(bottom, own->cursor) ? own->cursor : bottom,
				1 - height);
}

static void print_key(const struct table_pane *own, size_t column, size_t row, struct out *cell)
{
	const struct projection *projection = projection_of(own);

	cell->size = 0;
	projection->query.keys[column]->print(
		cell, entry_value(&projection->histogram, projection->rows.items[row]));
}

static void measure(struct table_pane *own, int height, int width)
{
	const struct projection *projection = projection_of(own);
	const size_t end = MIN(own->top.row + (size_t)height, projection->rows.count);
	scoped(out) struct out cell = {};

	for (size_t i = 0; i < projection->query.key_count; i++) {
		const struct sort_key *key = projection->query.keys[i];
		const int most = MAX(key->aspects & ASPECT_FUNCTION ? width / 3 : width / 6,
				     LEAST_KEY_WIDTH);
		int *known = &own->columns[i].width;

		*known = MAX(own->columns[i].key == key ? *known : 0, text_width(key->heading));
		own->columns[i].key = key;
		for (size_t row = own->top.row; row < end; row++) {
			print_key(own, i, row, &cell);
			*known = MAX(*known, text_width(out_text(&cell)));
		}
		*known = MIN(*known, MAX(most, text_width(key->heading)));
	}
}

static void draw_key(const struct table_pane *own, struct pen *pen, size_t column, const char *text)
{
	const bool is_last = column + 1 == projection_of(own)->query.key_count;

	pen_text(pen, "  ");
	pen->skip = is_last && pen->ink != INK_HEADING ? own->sideways : 0;
	pen_field(pen, text, is_last ? pen->end : own->columns[column].width);
}

static void draw_headings(const struct table_pane *own, struct pen pen)
{
	const struct projection *projection = projection_of(own);
	const struct query *query = &projection->query;
	const int events = (int)projection->histogram.columns.count;
	const bool children = projection->histogram.plan.children;

	pen_text(&pen, " ");
	if (children)
		pen_printf(&pen, "%*s", PERCENT_WIDTH * events, "Children");
	pen_printf(&pen, "%*s", PERCENT_WIDTH * events, children ? "Self" : "Overhead");
	if (query->options.show_samples)
		pen_printf(&pen, "%*s", PERCENT_WIDTH * events, "Samples");
	if (query->options.show_period)
		pen_printf(&pen, "%*s", COUNT_WIDTH * events, "Period");
	for (size_t i = 0; i < query->key_count; i++)
		draw_key(own, &pen, i, query->keys[i]->heading);
}

static void draw_percent(struct pen *pen, double percent)
{
	pen->ink = ink_of_percent(percent);
	pen_printf(pen, "%*.2f%%", PERCENT_WIDTH - 1, percent);
	pen->ink = INK_PLAIN;
}

static void draw_row(const struct table_pane *own, struct pen *pen, size_t row)
{
	const struct projection *projection = projection_of(own);
	const struct histogram *histogram = &projection->histogram;
	const struct figures *figures = entry_figures(histogram, projection->rows.items[row], 0);
	const struct tally *totals = histogram->totals.items;
	const size_t events = histogram->columns.count;
	scoped(out) struct out cell = {};

	for (size_t i = 0; histogram->plan.children && i < events; i++)
		draw_percent(pen, percent_of(figures[i].with_children, totals[i].period));
	for (size_t i = 0; i < events; i++)
		draw_percent(pen, percent_of(figures[i].self.period, totals[i].period));
	for (size_t i = 0; projection->query.options.show_samples && i < events; i++)
		pen_printf(pen, " %*" PRIu64, PERCENT_WIDTH - 1, figures[i].self.samples);
	for (size_t i = 0; projection->query.options.show_period && i < events; i++)
		pen_printf(pen, " %*" PRIu64, COUNT_WIDTH - 1, figures[i].self.period);
	for (size_t i = 0; i < projection->query.key_count; i++) {
		print_key(own, i, row, &cell);
		draw_key(own, pen, i, out_text(&cell));
	}
}

static void draw_line(struct table_pane *own, struct pen pen, struct position position,
		      uint32_t outdent)
{
	const struct outline_line *line = outline_line(&own->outline, position);
	const char *mark = line->is_unfolded ? "-" : line->can_unfold ? "+" : " ";
	scoped(out) struct out name = {};

	if (!line->node) {
		pen_text(&pen, mark);
		draw_row(own, &pen, position.row);
		return;
	}
	pen_fill(&pen, 1 + 2 * (int)excess(line->indent, outdent));
	pen_text(&pen, line->is_only_way && line->is_unfolded ? " " : mark);

	const double percent =
		projection_percent(projection_of(own), line->node->part.tally.period);

	pen.ink = ink_of_percent(percent);
	if (line->is_only_way)
		pen_fill(&pen, pen.column + PERCENT_WIDTH);
	else
		pen_printf(&pen, "%*.2f%% ", PERCENT_WIDTH - 2, percent);
	pen.ink = INK_SOURCE;
	/* Under a row that is no function, the first are those that were sampled. */
	if (!(projection_of(own)->histogram.plan.aspects & ~ASPECT_BINARY) &&
	    line->node->part.depth == 1)
		pen_text(&pen, "in ");
	else
		pen_text(&pen, line->is_callee ? "-> " : "<- ");
	pen.ink = INK_PLAIN;
	pen.skip = own->sideways;
	print_frame_name(&name, line->node->part.place);
	pen_field(&pen, out_text(&name), pen.end);
}

static void draw_lines(struct table_pane *own, struct area area)
{
	/* A deep tree moves to the left, so that the cursor's line has room. */
	const uint32_t outdent = (uint32_t)excess(outline_line(&own->outline, own->cursor)->indent,
						  (uint64_t)area.canvas->width / 5);
	struct position position = own->top;

	for (int row = 0; row < area.height; row++) {
		const struct pen pen = canvas_pen(area.canvas, area.top + row, INK_PLAIN);
		const struct position next = outline_move(&own->outline, position, 1);

		draw_line(own, pen, position, outdent);
		if (!is_before(position, own->cursor) && !is_before(own->cursor, position)) {
			pen_mark(&pen, 0, INK_CURSOR);
			own->lines_above = row;
		}
		if (!is_before(position, next))
			break;
		position = next;
	}
}

static void draw(struct browser *browser, struct pane *pane, struct area area)
{
	struct table_pane *own = (struct table_pane *)pane;
	const bool has_rows = table_of(browser);

	if (area.height < 2 || projection_of(own)->table == TABLE_NONE)
		return;
	if (has_rows)
		fit(own, area.height - 1);
	measure(own, area.height - 1, area.canvas->width);
	draw_headings(own, canvas_pen(area.canvas, area.top, INK_HEADING));
	if (has_rows) {
		draw_lines(own, (struct area){area.canvas, area.top + 1, area.height - 1});
	} else if (browser->shown.picture->stage != PICTURE_PARTIAL) {
		struct pen pen = canvas_pen(area.canvas, area.top + 1, INK_FAINT);

		pen_text(&pen, "  There are no samples to show.");
	}
}

static struct focus focus(struct browser *browser, struct pane *pane)
{
	const struct projection *projection = browser->shown.projection;
	const unsigned int aspects = projection->histogram.plan.aspects;
	struct table_pane *own = table_of(browser);
	const struct call_node *node = own ? outline_line(&own->outline, own->cursor)->node : NULL;

	(void)pane;
	if (node || !own || !aspects)
		return (struct focus){node ? node->part.place : NULL};

	const struct place *place =
		entry_value(&projection->histogram, projection->rows.items[own->cursor.row]).place;
	const bool merges = projection->picture->profile.plan.merges_namesakes;

	return (struct focus){place,
			      !place->site->function || !merges || aspects & ASPECT_INSTRUCTION,
			      !(aspects & (ASPECT_FUNCTION | ASPECT_LINE))};
}

static void move(struct browser *browser, uint32_t press)
{
	struct table_pane *own = table_of(browser);
	const ptrdiff_t distance = scroll_distance(press, browser->page_rows);

	if (!own)
		return;
	own->cursor = outline_move(&own->outline, own->cursor, distance);
	if (labs(distance) > 1)
		own->top = outline_move(&own->outline, own->top, distance);
}

static void move_sideways(struct browser *browser, uint32_t press)
{
	struct table_pane *own = (struct table_pane *)browser->panes[0];

	own->sideways =
		MAX(own->sideways + (press == PRESS_LEFT ? -SIDEWAYS_STEP : SIDEWAYS_STEP), 0);
}

static void zoom_into_thread(struct browser *browser, uint32_t press)
{
	const struct projection *projection = browser->shown.projection;
	struct table_pane *own = table_of(browser);
	const struct call_node *node = own ? outline_line(&own->outline, own->cursor)->node : NULL;
	scoped(memory) chain_vec callers = {};
	scoped(memory) chain_vec callees = {};

	(void)press;
	if (node) {
		choose_thread(browser, &(chain_vec){node->part.chains, node->part.count});
		return;
	}
	if (own && !browser->query.zoom.task)
		histogram_entry_chains(&projection->histogram,
				       projection->rows.items[own->cursor.row], &callers, &callees);
	choose_thread(browser, &callers);
}

static void run_choice(struct browser *browser, uint64_t press)
{
	browser_press(browser, (uint32_t)press);
}

static void show_menu(struct browser *browser, uint32_t press)
{
	const struct place *place = browser_focus(browser).place;
	const struct zoom *zoom = &browser->query.zoom;
	scoped(out) struct out name = {};
	choice_vec choices = {};

	(void)press;
	if (place) {
		print_frame_name(&name, place);
		vec_push(&choices,
			 (struct choice){xformat("a  annotate %s", out_text(&name)), 'a'});
	}
	vec_push(&choices,
		 (struct choice){xformat("t  zoom %s thread", zoom->task ? "out of the" : "into a"),
				 't'});
	if (place || *zoom->binary)
		vec_push(&choices,
			 (struct choice){xformat("d  zoom %s %s", *zoom->binary ? "out of" : "into",
						 *zoom->binary ? zoom->binary
							       : site_binary_text(place->site)),
					 'd'});
	vec_push(&choices, (struct choice){xstrdup("T  zoom into a stretch of time"), 'T'});
	vec_push(&choices, (struct choice){xstrdup("g  flame graph"), 'g'});
	vec_push(&choices, (struct choice){xstrdup("s  sort"), 's'});
	menu_pane_open(browser, "Menu", &choices, run_choice);
}

/* Scrolls, as far as the cursor stays in sight, to show the lines below it that are of its row. */
static void reveal(struct table_pane *own, int page_rows)
{
	const size_t below =
		outline_row(&own->outline, own->cursor.row)->lines.count - 1 - own->cursor.line;
	const struct position top =
		outline_move(&own->outline, own->cursor, MIN((ptrdiff_t)below + 1 - page_rows, 0));

	own->top = is_before(own->top, top) ? top : own->top;
}

static void unfold(struct browser *browser, uint32_t press)
{
	struct table_pane *own = table_of(browser);

	if (!own)
		return;

	const struct outline_line line = *outline_line(&own->outline, own->cursor);

	if (press == PRESS_ENTER && !line.can_unfold)
		show_menu(browser, press);
	else if (!browser->shown.projection->has_stacks)
		browser_say(browser,
			    "There are no call chains. Record with -g, or with --call-graph full");
	else if (press == 'E' || press == 'C')
		outline_fold_all(&own->outline, press == 'E' ? UNFOLDED_BELOW : FOLDED);
	else
		outline_fold(&own->outline, line.id,
			     line.is_unfolded ? FOLDED
			     : press == 'e'   ? UNFOLDED_BELOW
					      : UNFOLDED);
	if (!line.is_unfolded && press != 'C')
		reveal(own, browser->page_rows);
}

static void escape(struct browser *browser, uint32_t press)
{
	(void)press;
	if (!zoom_out(browser))
		browser_say(browser, "There is nothing to zoom out of. q ends.");
}

static void toggle_children(struct browser *browser, uint32_t press)
{
	(void)press;
	browser->query.options.children = !browser->query.options.children;
	browser_requery(browser, false);
}

static void toggle_samples(struct browser *browser, uint32_t press)
{
	(void)press;
	browser->query.options.show_samples = !browser->query.options.show_samples;
	browser_requery(browser, true);
}

static void set_limit(struct browser *browser, const char *text)
{
	char *end;
	const double percent = strtod(text, &end);

	if (end[*end == '%'] || !(percent >= 0 && percent <= 100)) {
		browser_say(browser, "'%s' is no percentage from 0 to 100", text);
		return;
	}
	browser->query.options.percent_limit = percent;
	browser_requery(browser, true);
}

static void ask_for_limit(struct browser *browser, uint32_t press)
{
	static const struct prompt prompt = {"Least percentage: ", .entered = set_limit};
	scoped(memory) char *text = xformat("%g", browser->query.options.percent_limit);

	(void)press;
	prompt_pane_open(browser, &prompt, text);
}

/* As it would be on a screen without end. */
static void write_table(struct browser *browser, uint32_t press)
{
	const int width = 240;
	struct table_pane *own = table_of(browser);
	scoped(canvas) struct canvas canvas = {};
	scoped(out) struct out text = {};

	(void)press;
	if (!own)
		return;
	canvas_reset(&canvas, width, 5);

	const struct area area = banner_draw(browser, &canvas, "");

	draw_headings(own, canvas_pen(&canvas, area.top, INK_HEADING));
	for (int row = 0; row <= area.top; row++)
		canvas_print_row(&canvas, row, &text);
	for (struct position at = {}, next;; at = next) {
		canvas_reset(&canvas, width, 1);
		draw_line(own, canvas_pen(&canvas, 0, INK_PLAIN), at, 0);
		canvas_print_row(&canvas, 0, &text);
		next = outline_move(&own->outline, at, 1);
		if (!is_before(at, next))
			break;
	}
	browser_write_file(browser, "perf.hist", &text);
}

static void destroy(struct pane *pane)
{
	outline_destroy(&((struct table_pane *)pane)->outline);
}

static const struct key_binding bindings[] = {
	{{MOVING_PRESSES}, "Up Down", "move; also PgUp, PgDn, Space, Home and End", move},
	{{PRESS_LEFT, PRESS_RIGHT}, "Left Right", "scroll long names", move_sideways},
	{{PRESS_ENTER, '+'},
	 "Enter +",
	 "unfold the callers (<-) and callees (->), or fold them",
	 unfold,
	 BINDING_SLOW},
	{{'e', 'E', 'C'},
	 "e E C",
	 "unfold all below this line; unfold all rows; fold all rows",
	 unfold,
	 BINDING_SLOW},
	{{'g'}, "g", "flame graph", flame_pane_open, BINDING_SLOW},
	{{'s'}, "s", "sort by other keys", ask_for_sort},
	{{'c'}, "c", "count what functions call, or don't", toggle_children, BINDING_SLOW},
	{{'n'}, "n", "show the number of samples", toggle_samples},
	{{'L'}, "L", "leave out the rows below a percentage", ask_for_limit},
	{{'P'}, "P", "write the table to perf.hist.N", write_table, BINDING_SLOW},
	{{'m'}, "m", "menu", show_menu},
	{{'t'},
	 "t",
	 "zoom into its thread, process or command; or out again",
	 zoom_into_thread,
	 BINDING_SLOW},
	{{PRESS_ESCAPE}, "Esc", "zoom out", escape, BINDING_SLOW},
	{},
};

static const struct pane_kind kind = {
	"? keys  Enter unfold  a annotate  g flame  / search  t d T zoom  s sort  q end",
	{bindings, query_bindings, common_bindings},
	draw,
	.forget = forget,
	.focus = focus,
	.destroy = destroy};

void table_pane_open(struct browser *browser)
{
	struct table_pane *own = xnew(struct table_pane);

	*own = (struct table_pane){{&kind}, {browser}};
	browser_push(browser, &own->pane);
}
