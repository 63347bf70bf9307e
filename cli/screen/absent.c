/* In the place of curses.c, in a build without ncursesw. */
#include "cli/screen/screen.h"

struct sift_error *screen_check(void)
{
	return error_new("this perfsift was built without ncursesw, which the browser needs. Give "
			 "--stdio, or build it after './configure --install-deps'");
}

struct sift_error *screen_open(struct screen **screen, int keys_fd, bool wants_colours)
{
	(void)screen;
	(void)keys_fd;
	(void)wants_colours;
	return screen_check();
}

/* No screen is ever open, so none of these is called. */

void screen_close(struct screen *screen)
{
	(void)screen;
}

struct canvas *screen_begin(struct screen *screen)
{
	(void)screen;
	abort();
}

void screen_show(struct screen *screen)
{
	screen_begin(screen);
}

uint32_t screen_read(struct screen *screen)
{
	return !screen_begin(screen);
}

void screen_leave(struct screen *screen)
{
	screen_begin(screen);
}
