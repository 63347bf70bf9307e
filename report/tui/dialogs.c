/* The panes that ask or tell something: a text, a menu and a prompt. */
#include <limits.h>

#include "base/cleanup.h"
#include "report/tui/pane.h"

#define CONTROL_U 0x15

ptrdiff_t scroll_distance(uint32_t press, int page_rows)
{
	switch (press) {
	case PRESS_UP:
		return -1;
	case PRESS_DOWN:
		return 1;
	case PRESS_PAGE_UP:
		return -page_rows;
	case PRESS_HOME:
		return -INT32_MAX;
	case PRESS_END:
		return INT32_MAX;
	default:
		return page_rows;
	}
}

void scroll_move(struct scroll *scroll, ptrdiff_t distance, size_t count)
{
	const int64_t to = (int64_t)scroll->cursor + distance;

	scroll->cursor = (size_t)MAX(MIN(to, (int64_t)count - 1), 0);
}

void scroll_fit(struct scroll *scroll, size_t count, int height)
{
	const size_t rows = (size_t)MAX(height, 1);

	scroll_move(scroll, 0, count);
	scroll->top = MIN(MIN(scroll->top, scroll->cursor), excess(count, rows));
	scroll->top = MAX(scroll->top, excess(scroll->cursor + 1, rows));
}

static void draw_title(struct area area, const char *title)
{
	struct pen pen = canvas_pen(area.canvas, area.height ? area.top : -1, INK_HEADING);

	pen_field(&pen, title, pen.end);
}

/* A text is of one picture, and a menu's values may be indexes into it. */
static bool never(struct browser *browser, struct pane *pane, struct delivery *next)
{
	(void)browser;
	(void)pane;
	(void)next;
	return false;
}

struct text_pane {
	struct pane pane;
	const char *title;
	struct out text;
	struct scroll scroll; /* its cursor is the first row that shows */
};

static void draw_text(struct browser *browser, struct pane *pane, struct area area)
{
	struct text_pane *own = (struct text_pane *)pane;
	scoped(memory) char *copy = xstrdup(out_text(&own->text));
	scoped(strings) string_vec rows = {};
	const size_t height = (size_t)MAX(area.height - 1, 0);

	(void)browser;
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		do {
			const size_t size = *line ? text_wrap(line, area.canvas->width) : 0;

			vec_push(&rows, xstrndup(line, size));
			line += size;
		} while (*line);
	}
	scroll_move(&own->scroll, 0, excess(rows.count, height) + 1);

	const size_t first = own->scroll.cursor, end = MIN(first + height, rows.count);
	scoped(memory) char *title =
		xformat(end < rows.count ? "%s (more below)" : "%s", own->title);

	draw_title(area, title);
	for (size_t i = first; i < end; i++) {
		struct pen pen =
			canvas_pen(area.canvas, area.top + 1 + (int)(i - first), INK_PLAIN);

		pen_text(&pen, rows.items[i]);
	}
}

static void move_in_text(struct browser *browser, uint32_t press)
{
	scroll_move(&((struct text_pane *)browser_top(browser))->scroll,
		    scroll_distance(press, browser->page_rows), INT32_MAX);
}

static void destroy_text(struct pane *pane)
{
	out_destroy(&((struct text_pane *)pane)->text);
}

static const struct key_binding text_bindings[] = {
	{{MOVING_PRESSES}, .run = move_in_text},
	{},
};

static const struct pane_kind text_kind = {"Up and Down scroll. Any other key goes back.",
					   {text_bindings},
					   draw_text,
					   leave_pane,
					   .can_follow = never,
					   .destroy = destroy_text};

void text_pane_open(struct browser *browser, const char *title, struct out *text)
{
	struct text_pane *own = xnew(struct text_pane);

	*own = (struct text_pane){{&text_kind}, title, *text};
	*text = (struct out){};
	browser_push(browser, &own->pane);
}

struct menu_pane {
	struct pane pane;
	const char *title;
	choice_vec choices;
	void (*chosen)(struct browser *browser, uint64_t value);
	struct scroll scroll;
};

static void draw_menu(struct browser *browser, struct pane *pane, struct area area)
{
	struct menu_pane *own = (struct menu_pane *)pane;

	(void)browser;
	draw_title(area, own->title);
	scroll_fit(&own->scroll, own->choices.count, area.height - 1);
	for (int row = 0; row < area.height - 1; row++) {
		const size_t index = own->scroll.top + (size_t)row;
		struct pen pen = canvas_pen(area.canvas, area.top + 1 + row,
					    index == own->scroll.cursor ? INK_CURSOR : INK_PLAIN);

		if (index >= own->choices.count)
			break;
		pen_text(&pen, "  ");
		pen_field(&pen, own->choices.items[index].label, pen.end);
	}
}

static void move_in_menu(struct browser *browser, uint32_t press)
{
	struct menu_pane *own = (struct menu_pane *)browser_top(browser);

	scroll_move(&own->scroll, scroll_distance(press, browser->page_rows), own->choices.count);
}

static void choose(struct browser *browser, uint32_t press)
{
	const struct menu_pane own = *(struct menu_pane *)browser_top(browser);
	const uint64_t value = own.choices.items[own.scroll.cursor].value;

	leave_pane(browser, press);
	own.chosen(browser, value);
}

static void destroy_menu(struct pane *pane)
{
	struct menu_pane *own = (struct menu_pane *)pane;

	vec_each(choice, &own->choices)
		free(choice->label);
	vec_free(&own->choices);
}

static const struct key_binding menu_bindings[] = {
	{{MOVING_PRESSES}, .run = move_in_menu},
	{{PRESS_ENTER, PRESS_RIGHT}, .run = choose, .flags = BINDING_SLOW},
	{{'q', PRESS_ESCAPE, PRESS_LEFT}, .run = leave_pane},
	{},
};

static const struct pane_kind menu_kind = {"Enter chooses. Esc goes back.",
					   {menu_bindings},
					   draw_menu,
					   .can_follow = never,
					   .destroy = destroy_menu};

void menu_pane_open(struct browser *browser, const char *title, choice_vec *choices,
		    void (*chosen)(struct browser *browser, uint64_t value))
{
	struct menu_pane *own = xnew(struct menu_pane);

	*own = (struct menu_pane){{&menu_kind}, title, *choices, chosen};
	*choices = (choice_vec){};
	browser_push(browser, &own->pane);
}

struct prompt_pane {
	struct pane pane;
	const struct prompt *prompt;
	char text[MAX_TYPED_BYTES], first_text[MAX_TYPED_BYTES];
	bool is_edited; /* until then, what is typed replaces the first text */
};

static void draw_prompt(struct browser *browser, struct pane *pane, struct area area)
{
	const struct prompt_pane *own = (struct prompt_pane *)pane;
	struct pen pen = canvas_pen(area.canvas, area.canvas->height - 1, INK_HEADING);

	(void)browser;
	pen_text(&pen, own->prompt->question);
	pen.skip = MAX(pen.column + text_width(own->text) + 1 - pen.end, 0);
	pen.ink = own->is_edited ? INK_PLAIN : INK_CURSOR;
	pen_text(&pen, own->text);
	pen.ink = INK_CURSOR;
	pen_text(&pen, " ");
	pen.ink = INK_PLAIN;
	pen_fill(&pen, pen.end);
}

static void edit(struct browser *browser, uint32_t press)
{
	struct prompt_pane *own = (struct prompt_pane *)browser_top(browser);
	size_t size = strlen(own->text);
	char typed[MB_LEN_MAX];

	if (press == PRESS_BACKSPACE) {
		while (size && (own->text[--size] & 0xc0) == 0x80)
			continue;
	} else if (press == CONTROL_U) {
		size = 0;
	} else if (press >= ' ' && press < PRESS_UP) {
		const size_t added = wcrtomb(typed, (wchar_t)press, &(mbstate_t){});

		size = own->is_edited ? size : 0;
		if (added >= sizeof(own->text) - size)
			return;
		memcpy(own->text + size, typed, added);
		size += added;
	}
	own->text[size] = '\0';
	own->is_edited = true;
	if (own->prompt->changed)
		own->prompt->changed(browser, own->text);
}

static void end_prompt(struct browser *browser, uint32_t press)
{
	const struct prompt_pane own = *(struct prompt_pane *)browser_top(browser);

	leave_pane(browser, press);
	if (press == PRESS_ESCAPE && own.prompt->changed)
		own.prompt->changed(browser, own.first_text);
	if (press == PRESS_ENTER && own.prompt->entered)
		own.prompt->entered(browser, own.text);
}

static const struct key_binding prompt_bindings[] = {
	{{PRESS_ENTER, PRESS_ESCAPE}, .run = end_prompt},
	{},
};

static const struct pane_kind prompt_kind = {
	"", {prompt_bindings}, draw_prompt, edit, .is_overlay = true};

void prompt_pane_open(struct browser *browser, const struct prompt *prompt, const char *text)
{
	struct prompt_pane *own = xnew(struct prompt_pane);

	*own = (struct prompt_pane){{&prompt_kind}, prompt};
	snprintf(own->text, sizeof(own->text), "%s", text);
	memcpy(own->first_text, own->text, sizeof(own->text));
	browser_push(browser, &own->pane);
}
