/*
 * The inside of the browser. What fills the screen below the verdict is a *pane*. Panes are on a
 * stack with the table at the bottom, and keys go to the top one. Each has a table of its keys,
 * which also makes its help.
 */
#pragma once

#include "report/profile/call_tree.h"
#include "report/tui/browser.h"

#define MAX_PANES 64

struct pane;

/* The rows of the canvas that a pane has. */
struct area {
	struct canvas *canvas;
	int top, height;
};

enum binding_flags {
	BINDING_SLOW = 1 << 0, /* it may go through the whole profile */
	BINDING_LIVE = 1 << 1, /* only `top` has it */
};

struct key_binding {
	uint32_t presses[10];
	const char *keys, *help;
	void (*run)(struct browser *browser, uint32_t press);
	unsigned int flags;
};

/* What the cursor is on. */
struct focus {
	const struct place *place; /* NULL: no code */
	bool is_exact; /* it is that very address, and not just its function or binary */
	bool is_wider; /* it is a whole binary or source file */
};

struct pane_kind {
	const char *hints;		       /* for the last line */
	const struct key_binding *bindings[4]; /* tables that end in an empty binding */
	void (*draw)(struct browser *browser, struct pane *pane, struct area area);
	/* For a key that has no binding; may be NULL. */
	void (*type)(struct browser *browser, uint32_t press);
	/* Lets go of all that it has from the projection, which is about to change; may be NULL. */
	void (*forget)(struct browser *browser, struct pane *pane);
	/* May be NULL. */
	struct focus (*focus)(struct browser *browser, struct pane *pane);
	/* May the browser move on to this picture? NULL: always. */
	bool (*can_follow)(struct browser *browser, struct pane *pane, struct delivery *next);
	void (*destroy)(struct pane *pane); /* may be NULL */
	bool is_overlay;		    /* the pane below it shows through */
};

/* The first member of each kind's own struct. */
struct pane {
	const struct pane_kind *kind;
};

struct browser {
	struct browser_options options;
	struct mailbox *mailbox;
	struct query query;
	struct delivery shown;
	struct delivery next; /* it waits while the screen is frozen, or a pane can't follow */
	bool is_frozen, has_ended, is_done;

	/* Made from `shown` when they are first needed. */
	uint32_t *stand_ins;
	struct splitter outward, inward;
	struct listing_kit kit;

	struct pane *panes[MAX_PANES];
	size_t pane_count;
	int page_rows;	    /* of the top pane, when it was last drawn */
	struct out message; /* for the last line, until the next key */
	string_vec written; /* files */
};

/* browser.c */
/* Takes the pane, which is from malloc. */
void browser_push(struct browser *browser, struct pane *pane);
/* After a change to browser->query. With `only_narrows`, see projection_narrow(). */
void browser_requery(struct browser *browser, bool only_narrows);
/* Gives it a projection for the query as it is now, unless it has one. */
void browser_project(const struct browser *browser, struct delivery *delivery);
PRINTF(2, 3) void browser_say(struct browser *browser, const char *format, ...);
/* False with a message if its file has been overwritten. NULL stands for all binaries. */
bool browser_can_read(struct browser *browser, const struct binary *binary);
/* From the functions toward their callers, or toward their callees. */
struct splitter *browser_splitter(struct browser *browser, bool inward);
/* Of the highest pane that has a cursor. */
struct focus browser_focus(struct browser *browser);
/* Writes a file in the current folder, by the first name of STEM.0, STEM.1... that is free. */
void browser_write_file(struct browser *browser, const char *stem, struct out *text);

/* What every pane has. */
extern const struct key_binding common_bindings[];
void leave_pane(struct browser *browser, uint32_t press);

static inline struct pane *browser_top(const struct browser *browser)
{
	return browser->panes[browser->pane_count - 1];
}

/* banner.c: the lines above and below the pane. Returns what is left for that. */
struct area banner_draw(struct browser *browser, struct canvas *canvas, const char *hints);
/* A call graph's name for a place. */
void print_frame_name(struct out *out, const struct place *place);

/* queries.c: the keys that change what is asked, which the table and the flame graph share. */
extern const struct key_binding query_bindings[];
/* False if there was nothing to zoom out of. */
bool zoom_out(struct browser *browser);
/* Offers the threads that have these chains. */
void choose_thread(struct browser *browser, const chain_vec *chains);
void ask_for_sort(struct browser *browser, uint32_t press);

/* The panes. */
void table_pane_open(struct browser *browser);
void flame_pane_open(struct browser *browser, uint32_t press);
void time_pane_open(struct browser *browser, uint32_t press);
/* Of the function under the cursor. */
void code_pane_open(struct browser *browser, uint32_t press);
/* False if no sample is in a function of that name. "" is the one under the cursor. */
bool code_pane_open_named(struct browser *browser, const char *function);

/* dialogs.c */
/* Takes the text, whose lines it wraps. */
void text_pane_open(struct browser *browser, const char *title, struct out *text);

struct choice {
	char *label;
	uint64_t value;
};

typedef VEC(struct choice) choice_vec;

/* Takes the choices. The menu has closed when `chosen` is called. */
void menu_pane_open(struct browser *browser, const char *title, choice_vec *choices,
		    void (*chosen)(struct browser *browser, uint64_t value));

struct prompt {
	const char *question;
	/* After each change, and with the first text again on Escape; may be NULL. */
	void (*changed)(struct browser *browser, const char *text);
	/* On Enter, when the prompt has closed; may be NULL. */
	void (*entered)(struct browser *browser, const char *text);
};

void prompt_pane_open(struct browser *browser, const struct prompt *prompt, const char *text);

/* A cursor in a list that is longer than the screen. */
struct scroll {
	size_t cursor, top;
};

#define MOVING_PRESSES                                                                             \
	PRESS_UP, PRESS_DOWN, PRESS_PAGE_UP, PRESS_PAGE_DOWN, ' ', PRESS_HOME, PRESS_END

/* By how many rows one of those moves. */
ptrdiff_t scroll_distance(uint32_t press, int page_rows);
void scroll_move(struct scroll *scroll, ptrdiff_t distance, size_t count);
/* Moves `top` so that the cursor shows. */
void scroll_fit(struct scroll *scroll, size_t count, int height);
