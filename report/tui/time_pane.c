/* Samples over time, as bars, to choose a stretch from. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/wall_clock.h"
#include "report/tui/pane.h"

#define MAX_BAR_ROWS 12
#define EIGHTHS 8

struct time_pane {
	struct pane pane;
	uint64_t cursor_time, mark_time;
	bool has_mark;

	/* As of the last count. */
	int width;
	uint64_t first_time, bar_ns;
	VEC(struct tally) bars;
};

static bool counts(const struct projection *projection, const struct task *task)
{
	return task->event == *projection->histogram.columns.items && task->comm &&
	       zoom_has_task(&projection->query.zoom, task);
}

static void count(const struct projection *projection, struct time_pane *own)
{
	const struct profile *profile = &projection->picture->profile;
	const uint64_t quantum_ns = profile->plan.time_quantum_ns;
	uint64_t last_time = 0;

	own->first_time = UINT64_MAX;
	vec_each(task, &profile->tasks) {
		own->first_time = MIN(own->first_time, task->time);
		last_time = MAX(last_time, task->time);
	}
	own->first_time = MIN(own->first_time, last_time);
	own->bar_ns = ((last_time - own->first_time) / quantum_ns / (uint64_t)own->width + 1) *
		      quantum_ns;
	own->bars.count = 0;
	vec_extend(&own->bars, (last_time - own->first_time) / own->bar_ns + 1);
	vec_each(task, &profile->tasks)
		if (counts(projection, task))
			tally_add(&own->bars.items[(task->time - own->first_time) / own->bar_ns],
				  task->total);
}

static size_t bar_at(const struct time_pane *own, uint64_t time)
{
	return MIN(excess(time, own->first_time) / own->bar_ns, own->bars.count - 1);
}

/* From the first bar, to past the last. */
struct bar_range {
	size_t first, end;
};

static struct bar_range chosen_bars(const struct time_pane *own)
{
	const size_t cursor = bar_at(own, own->cursor_time);
	const size_t mark = own->has_mark ? bar_at(own, own->mark_time) : cursor;

	return (struct bar_range){MIN(cursor, mark), MAX(cursor, mark) + 1};
}

static uint64_t time_of(const struct time_pane *own, size_t bar)
{
	return own->first_time + bar * own->bar_ns;
}

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

static void draw_bars(const struct time_pane *own, struct area area)
{
	const struct bar_range chosen = chosen_bars(own);
	const int columns = own->width / (int)MAX(own->bars.count, 1);
	uint64_t most = 1;

	vec_each(bar, &own->bars)
		most = MAX(most, bar->period);
	for (int row = 0; row <= area.height; row++) {
		struct pen pen = canvas_pen(area.canvas, area.top + row, INK_PLAIN);

		for (size_t i = 0; i < own->bars.count * (size_t)columns; i++) {
			const size_t bar = i / (size_t)columns;
			const bool is_chosen = bar >= chosen.first && bar < chosen.end;
			const int eighths = (int)ceil(share_of(own->bars.items[bar].period, most) *
						      area.height * EIGHTHS) -
					    (area.height - 1 - row) * EIGHTHS;

			pen.ink = is_chosen ? INK_HOT : INK_SOURCE;
			if (row == area.height)
				pen_text(&pen, is_chosen ? "^" : " ");
			else if (eighths <= 0)
				pen_text(&pen, " ");
			else if (area.canvas->is_unicode)
				pen_printf(&pen, "\xe2\x96%c", 0x80 + MIN(eighths, EIGHTHS));
			else
				pen_text(&pen, eighths > EIGHTHS / 2 ? "#" : ".");
		}
	}
}

static void print_wall_heading(struct pen *pen, const struct time_pane *own, uint64_t samples)
{
	const struct bar_range chosen = chosen_bars(own);
	const struct wall_text from = wall_text(time_of(own, chosen.first), 3);
	const struct wall_text to = wall_text(time_of(own, chosen.end), 3);

	pen_printf(pen, "%" PRIu64 " samples (--time %sT%s,", samples, from.date, from.time);
	if (!equal(from.date, to.date))
		pen_printf(pen, "%sT", to.date);
	pen_printf(pen, "%s)", to.time);
}

static void draw(struct browser *browser, struct pane *pane, struct area area)
{
	struct time_pane *own = (struct time_pane *)pane;
	const int rows = MIN(area.height - 3, MAX_BAR_ROWS);
	uint64_t samples = 0;

	if (rows < 1 || area.canvas->width < 1)
		return;
	own->width = area.canvas->width;
	count(browser->shown.projection, own);

	const struct bar_range chosen = chosen_bars(own);
	struct pen pen = canvas_pen(area.canvas, area.top, INK_HEADING);

	for (size_t i = chosen.first; i < chosen.end; i++)
		samples += own->bars.items[i].samples;
	if (picture_is_on_wall(browser->shown.picture))
		print_wall_heading(&pen, own, samples);
	else
		pen_printf(&pen, "%.3f s to %.3f s: %" PRIu64 " samples (--time %.3f,%.3f)",
			   seconds(chosen.first * own->bar_ns), seconds(chosen.end * own->bar_ns),
			   samples, seconds(time_of(own, chosen.first)),
			   seconds(time_of(own, chosen.end)));
	draw_bars(own, (struct area){area.canvas, area.top + 1, rows});
	pen = canvas_pen(area.canvas, area.top + rows + 2, INK_FAINT);
	pen_printf(&pen, "%g s in all, %g s a bar", seconds(own->bars.count * own->bar_ns),
		   seconds(own->bar_ns));
}

static struct time_pane *times_of(struct browser *browser)
{
	struct time_pane *own = (struct time_pane *)browser_top(browser);

	count(browser->shown.projection, own);
	return own;
}

static void move(struct browser *browser, uint32_t press)
{
	const int leap = 10;
	struct time_pane *own = times_of(browser);
	struct scroll scroll = {bar_at(own, own->cursor_time)};

	scroll_move(&scroll,
		    scroll_distance(press == PRESS_LEFT	   ? PRESS_UP
				    : press == PRESS_RIGHT ? PRESS_DOWN
							   : press,
				    leap),
		    own->bars.count);
	own->cursor_time = time_of(own, scroll.cursor);
}

static void mark(struct browser *browser, uint32_t press)
{
	struct time_pane *own = times_of(browser);

	(void)press;
	own->has_mark = true;
	own->mark_time = own->cursor_time;
}

static void zoom_in(struct browser *browser, uint32_t press)
{
	const struct time_pane *own = times_of(browser);
	const struct bar_range chosen = chosen_bars(own);

	browser->query.zoom.from_time = time_of(own, chosen.first);
	browser->query.zoom.to_time = time_of(own, chosen.end);
	leave_pane(browser, press);
	browser_requery(browser, false);
}

static void destroy(struct pane *pane)
{
	vec_free(&((struct time_pane *)pane)->bars);
}

static const struct key_binding bindings[] = {
	{{PRESS_LEFT, PRESS_RIGHT, PRESS_PAGE_UP, PRESS_PAGE_DOWN, PRESS_HOME, PRESS_END},
	 "Left Right",
	 "move; also PgUp, PgDn, Home and End",
	 move},
	{{' '}, "Space", "start the stretch here", mark},
	{{PRESS_ENTER}, "Enter", "zoom into the stretch", zoom_in, BINDING_SLOW},
	{{PRESS_ESCAPE, 'T'}, "Esc T", "go back", leave_pane},
	{},
};

static const struct pane_kind kind = {
	"? keys  Left Right move  Space mark one end  Enter zoom  q back",
	{bindings, common_bindings},
	draw,
	.destroy = destroy};

void time_pane_open(struct browser *browser, uint32_t press)
{
	const struct zoom *zoom = &browser->query.zoom;
	bool has_times = false;

	(void)press;
	vec_each(task, &browser->shown.picture->profile.tasks)
		has_times |= task->time != 0;
	if (!has_times) {
		browser_say(browser, "There are no samples that hold their time");
		return;
	}

	struct time_pane *own = xnew(struct time_pane);

	*own = (struct time_pane){
		{&kind}, excess(zoom->to_time, 1), zoom->from_time, zoom->to_time, .width = 80};
	browser_push(browser, &own->pane);
}
