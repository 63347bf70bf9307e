/* The whole terminal, for the browser: it shows a canvas, and gives keys. There is one at a time.
 */
#pragma once

#include "base/error.h"
#include "report/tui/canvas.h"

struct screen;

/* Why no screen could be opened; or NULL. It changes nothing. */
MUST_USE struct sift_error *screen_check(void);
/* Keys come from `keys_fd`, which is a terminal. */
MUST_USE struct sift_error *screen_open(struct screen **screen, int keys_fd, bool wants_colours);
void screen_close(struct screen *screen);

/* Blank, and of the terminal's size now. */
struct canvas *screen_begin(struct screen *screen);
void screen_show(struct screen *screen);
/* An `enum press` or a character, without waiting: PRESS_NONE if there is none. */
uint32_t screen_read(struct screen *screen);
/* Gives the terminal back, until the next screen_show(). */
void screen_leave(struct screen *screen);
