#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/screen/rescue.h"
#include "cli/screen/screen.h"
#include "report/tui/browser.h"

/* How long Escape waits to be the start of another key. */
#define ESCAPE_DELAY_MS 25
#define OWN_COLOUR (-1)
#define MOST_COLUMNS 2000

/* From term.h, whose macros take hundreds of ordinary words. */
extern int setupterm(const char *name, int fd, int *status);
extern struct term *set_curterm(struct term *terminal);
extern int del_curterm(struct term *terminal);

struct screen {
	SCREEN *curses;
	FILE *keys;
	struct canvas canvas;
	attr_t attributes[INK_COUNT];
};

static const struct look {
	attr_t plain, coloured;
	short foreground, background;
	short rich_background; /* of 256; 0: the same */
} looks[INK_COUNT] = {
	[INK_PLAIN] = {A_NORMAL, A_NORMAL, OWN_COLOUR, OWN_COLOUR},
	[INK_BAR] = {A_REVERSE, A_NORMAL, COLOR_WHITE, COLOR_BLUE, 24},
	[INK_HEADING] = {A_BOLD, A_BOLD, OWN_COLOUR, OWN_COLOUR},
	[INK_FAINT] = {A_DIM, A_DIM, OWN_COLOUR, OWN_COLOUR},
	[INK_WARM] = {A_NORMAL, A_NORMAL, COLOR_GREEN, OWN_COLOUR},
	[INK_HOT] = {A_BOLD, A_NORMAL, COLOR_RED, OWN_COLOUR},
	[INK_GOOD] = {A_NORMAL, A_NORMAL, COLOR_GREEN, OWN_COLOUR},
	[INK_WARNING] = {A_BOLD, A_BOLD, COLOR_RED, OWN_COLOUR},
	[INK_SOURCE] = {A_NORMAL, A_NORMAL, COLOR_CYAN, OWN_COLOUR},
	[INK_CURSOR] = {A_REVERSE, A_REVERSE, OWN_COLOUR, OWN_COLOUR},
	[INK_PROGRAM] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_YELLOW, 222},
	[INK_PROGRAM + 1] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_RED, 215},
	[INK_LIBRARY] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_GREEN, 151},
	[INK_LIBRARY + 1] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_CYAN, 114},
	[INK_KERNEL] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_CYAN, 153},
	[INK_KERNEL + 1] = {A_NORMAL, A_NORMAL, COLOR_BLACK, COLOR_BLUE, 111},
	[INK_NAMELESS] = {A_DIM, A_NORMAL, COLOR_BLACK, COLOR_WHITE, 250},
	[INK_MATCH] = {A_BOLD | A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_MAGENTA, 213},
	[INK_CHOSEN] = {A_REVERSE, A_BOLD, COLOR_WHITE, COLOR_BLACK, 52},
};

/* "" if the terminal has no such thing. */
static const char *capability(const char *name)
{
	const char *text = tigetstr(name);

	return text && (intptr_t)text != -1 ? text : "";
}

struct sift_error *screen_check(void)
{
	const char *name = getenv("TERM") ?: "";
	int status;
	const bool is_known = setupterm(name, STDOUT_FILENO, &status) == OK;
	const bool has_cursor = is_known && *capability("cup");

	if (is_known)
		del_curterm(set_curterm(NULL));
	return has_cursor ? NULL
			  : error_new("the browser can't draw on a terminal of the kind '%s'. Set "
				      "TERM, or give --stdio",
				      name);
}

static void mix_inks(struct screen *screen, bool wants_colours)
{
	const bool has_colours = wants_colours && has_colors() && start_color() == OK &&
				 use_default_colors() == OK && COLOR_PAIRS > INK_COUNT;

	screen->canvas.has_colours = has_colours;
	for (int ink = 0; ink < INK_COUNT; ink++) {
		const struct look *look = &looks[ink];

		screen->attributes[ink] = has_colours ? look->coloured : look->plain;
		if (has_colours && ink)
			init_pair((short)ink, look->foreground,
				  (short)(COLORS >= 256 && look->rich_background
						  ? look->rich_background
						  : look->background));
	}
}

struct sift_error *screen_open(struct screen **opened, int keys_fd, bool wants_colours)
{
	scoped(memory) struct screen *screen = xnew(struct screen);

	TRY(screen_check());
	setlocale(LC_CTYPE, "");
	screen->canvas.is_unicode = equal(nl_langinfo(CODESET), "UTF-8");
	screen->keys = fdopen(fcntl(keys_fd, F_DUPFD_CLOEXEC, 0), "r");
	if (!screen->keys)
		return error_os(errno, "can't read the keyboard");
	rescue_prepare(keys_fd);
	screen->curses = newterm(NULL, stdout, screen->keys);
	if (!screen->curses) {
		fclose(screen->keys);
		return error_new("can't take over the terminal. Give --stdio");
	}

	scoped(memory) char *farewell = xformat("%s%s%s%s", capability("sgr0"), capability("cnorm"),
						capability("rmkx"), capability("rmcup"));

	rescue_arm(farewell);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	typeahead(-1);
	mix_inks(screen, wants_colours);
	*opened = take(screen);
	return NULL;
}

void screen_leave(struct screen *screen)
{
	(void)screen;
	if (!isendwin())
		endwin();
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	screen_leave(screen);
	rescue_disarm();
	delscreen(screen->curses);
	fclose(screen->keys);
	canvas_destroy(&screen->canvas);
	free(screen);
}

struct canvas *screen_begin(struct screen *screen)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
	    is_term_resized(MIN(size.ws_row, MOST_COLUMNS), MIN(size.ws_col, MOST_COLUMNS))) {
		resize_term(MIN(size.ws_row, MOST_COLUMNS), MIN(size.ws_col, MOST_COLUMNS));
		clearok(curscr, true);
	}
	canvas_reset(&screen->canvas, COLS, LINES);
	return &screen->canvas;
}

void screen_show(struct screen *screen)
{
	const struct canvas *canvas = &screen->canvas;

	for (int at = 0; at < canvas->width * canvas->height; at++) {
		const struct glyph *glyph = &canvas->cells.items[at];
		cchar_t cell;

		if (*glyph->text &&
		    setcchar(&cell, glyph->text, screen->attributes[glyph->ink],
			     (short)(canvas->has_colours ? glyph->ink : 0), NULL) == OK)
			mvwadd_wch(stdscr, at / canvas->width, at % canvas->width, &cell);
	}

	const bool had_left = isendwin();

	wrefresh(stdscr);
	/* Or else the first key would come as other bytes than are expected. */
	if (had_left)
		keypad(stdscr, true);
}

/* After an Escape: takes the rest of a key that the terminal's description lacks, if that is it. */
static bool skip_unknown_key(void)
{
	wint_t next;
	const int kind = wget_wch(stdscr, &next);

	if (kind == OK && (next == '[' || next == 'O')) {
		while (wget_wch(stdscr, &next) == OK && next < '@')
			continue;
		return true;
	}
	if (kind == OK)
		unget_wch((wchar_t)next);
	else if (kind != ERR)
		ungetch((int)next);
	return false;
}

uint32_t screen_read(struct screen *screen)
{
	static const struct {
		wint_t key;
		enum press press;
	} keys[] = {{KEY_UP, PRESS_UP},		{KEY_DOWN, PRESS_DOWN},
		    {KEY_LEFT, PRESS_LEFT},	{KEY_RIGHT, PRESS_RIGHT},
		    {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
		    {KEY_HOME, PRESS_HOME},	{KEY_END, PRESS_END},
		    {KEY_BTAB, PRESS_BACK_TAB}, {KEY_F(1), PRESS_F1},
		    {KEY_ENTER, PRESS_ENTER},	{KEY_BACKSPACE, PRESS_BACKSPACE}};
	const wint_t control_l = '\f';
	wint_t key;

	for (int kind; (kind = wget_wch(stdscr, &key)) != ERR;) {
		if (kind == OK && key == control_l) {
			clearok(curscr, true);
			screen_show(screen);
		} else if (kind == OK && key && !(key == PRESS_ESCAPE && skip_unknown_key())) {
			return key == '\r' ? PRESS_ENTER : key == '\b' ? PRESS_BACKSPACE : key;
		}
		array_each(known, keys)
			if (kind == KEY_CODE_YES && known->key == key)
				return known->press;
	}
	return PRESS_NONE;
}
