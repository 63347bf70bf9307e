/*
 * The interactive report, of `report`, `annotate` and `top`. It takes keys and pictures, and draws
 * on a canvas. It knows no terminal, and is used by one thread.
 */
#pragma once

#include <stdatomic.h>

#include "report/annotate/listing.h"
#include "report/tui/canvas.h"
#include "report/tui/mailbox.h"

/* A press is one of these, or a character. */
enum press {
	PRESS_NONE,
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_F1,
};

struct browser_options {
	struct query query; /* the first */
	struct listing_options listing;
	struct listing_style style;
	const char *annotated;	/* a function to open once all is read; "": the hottest; or NULL */
	bool *missed_annotated; /* is set, and the browser ends, if no function has just that name
				 */

	/* Of `top`. */
	const char *save_stem; /* NULL in the others */
	atomic_bool *forgets;

	/* Puts the canvas on the screen now, before a key that may take a while. */
	void (*show)(void *context);
	void *context;
};

struct browser;

/* It takes the first picture, and the later ones from the mailbox. */
struct browser *browser_new(const struct browser_options *options, struct mailbox *mailbox,
			    struct picture *first);
void browser_free(struct browser *browser);

void browser_draw(struct browser *browser, struct canvas *canvas);
/* False if the browser is done. */
bool browser_press(struct browser *browser, uint32_t press);
/* When the mailbox has changed. False likewise. */
bool browser_check_mail(struct browser *browser);
/* What the key for that does. */
void browser_save(struct browser *browser);
/* What should stay on the terminal afterwards: warnings, notes, and the files that were written. */
void browser_last_words(const struct browser *browser, const struct remarks *remarks);
