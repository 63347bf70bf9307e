/* What is always on the screen: the ledger, the verdict, the zoom, and a last line for messages. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "format/verdict_print.h"
#include "replay/wall_clock.h"
#include "report/tui/pane.h"

void print_frame_name(struct out *out, const struct place *place)
{
	const struct site *site = place->site;
	const char *binary = site_binary_text(site);

	if (site->function)
		out_name(out, site->function);
	else
		out_printf(out, *binary == '[' ? "%s" : "[%s]", binary);
	out_str(out, site->is_inlined ? " (inlined)" : "");
}

/* The right text has the first claim on the row. */
static void draw_ends(struct pen pen, const char *left, const char *right)
{
	const int right_width = *right ? text_width(right) + 2 : 0;

	pen_field(&pen, left, pen.end - (right_width < pen.end / 2 ? right_width : 0));
	pen_fill(&pen, pen.end - text_width(right));
	pen_text(&pen, right);
}

static void describe_state(const struct browser *browser, struct out *out)
{
	const struct picture *picture = browser->shown.picture;

	if (picture->stage == PICTURE_LIVE)
		out_str(out, browser->is_frozen	     ? "frozen"
			     : browser->next.picture ? "paused"
			     : browser->has_ended    ? "ended"
						     : "live");
	else if (picture->stage == PICTURE_WHOLE && picture->recordings.count > 1)
		out_printf(out, "%zu recordings", picture->recordings.count);
	else if (picture->stage == PICTURE_WHOLE)
		return;
	else if (browser->has_ended)
		out_str(out, "partly read");
	else if (isnan(picture->read_share))
		out_str(out, "reading");
	else
		out_printf(out, "reading, %.0f%%", 100 * MIN(picture->read_share, 0.99));
}

static void draw_ledger(const struct browser *browser, struct canvas *canvas)
{
	const struct projection *projection = browser->shown.projection;
	scoped(out) struct out ledger = {};
	scoped(out) struct out state = {};

	for (size_t i = 0; i < projection->histogram.columns.count; i++) {
		out_printf(&ledger, "%s%s: ", i ? "; " : "",
			   projection_event(projection, i)->name->text);
		balance_print(&ledger, &projection_event(projection, i)->balance);
	}
	if (projection->tables.all.count > 1)
		out_printf(&state, "event %u of %zu  ", projection->table + 1,
			   projection->tables.all.count);
	describe_state(browser, &state);
	draw_ends(canvas_pen(canvas, 0, INK_BAR), out_text(&ledger), out_text(&state));
}

static size_t count_lines(const struct out *text)
{
	size_t count = 0;

	for (size_t i = 0; i < text->size; i++)
		count += text->data[i] == '\n';
	return count;
}

static void draw_verdict(const struct browser *browser, struct canvas *canvas)
{
	const struct picture *picture = browser->shown.picture;
	const struct sift_error *error = browser->has_ended ? browser->mailbox->error : NULL;
	const size_t notes =
		count_lines(&picture->notes) + mailbox_print_remarks(browser->mailbox, NULL);
	scoped(out) struct out line = {};
	scoped(out) struct out more = {};
	enum ink ink = picture->warns || error ? INK_WARNING : INK_GOOD;

	if (error) {
		out_str(&line, "Error: ");
		out_safe_str(&line, error->message);
	} else if (picture->verdict.size) {
		out_bytes(&line, picture->verdict.data,
			  (size_t)((char *)memchr(picture->verdict.data, '\n',
						  picture->verdict.size) -
				   picture->verdict.data));
	} else {
		out_str(&line, "No verdict yet: the recording is still being read.");
		ink = INK_FAINT;
	}
	if (notes)
		out_printf(&more, "v: %zu note%s", notes, notes > 1 ? "s" : "");
	else if (ink == INK_WARNING)
		out_str(&more, "v: more");
	draw_ends(canvas_pen(canvas, 1, ink), out_text(&line), out_text(&more));
}

static void describe_zoom(const struct query *query, const struct picture *picture, struct out *out)
{
	const struct zoom *zoom = &query->zoom;

	if (zoom->task == ZOOM_COMMAND)
		out_printf(out, ", command %s", zoom->comm);
	else if (zoom->task)
		out_printf(out, ", %s %d (%s)", zoom->task == ZOOM_THREAD ? "thread" : "process",
			   (int32_t)zoom->id, zoom->comm);
	if (*zoom->binary)
		out_printf(out, ", binary %s", zoom->binary);
	if (zoom->to_time && picture_is_on_wall(picture))
		out_printf(out, ", time %s to %s", wall_text(zoom->from_time, 3).time,
			   wall_text(zoom->to_time, 3).time);
	else if (zoom->to_time)
		out_printf(out, ", time %.3f to %.3f", (double)zoom->from_time / NS_PER_S,
			   (double)zoom->to_time / NS_PER_S);
	if (query->options.hidden)
		out_str(out, query->options.hidden == HIDE_KERNEL ? ", user space" : ", kernel");
	if (*query->search) {
		out_str(out, ", \"");
		out_safe_str(out, query->search);
		out_char(out, '"');
	}
	if (query->options.percent_limit > 0)
		out_printf(out, ", from %g%%", query->options.percent_limit);

	const struct selection *selection = &picture->recordings.items[0]->selection;

	if (selection->by_moment || selection->by_task || selection->by_place)
		out_str(out, ", what the options select");
}

/* False if all is shown. */
static bool draw_zoom(const struct browser *browser, struct canvas *canvas)
{
	const struct projection *projection = browser->shown.projection;
	scoped(out) struct out zoom = {};
	scoped(out) struct out share = {};

	describe_zoom(&browser->query, browser->shown.picture, &zoom);
	if (!zoom.size)
		return false;

	scoped(memory) char *text = xformat("Only: %s", out_text(&zoom) + strlen(", "));

	out_printf(&share, "%" PRIu64 " %ssamples%s", projection->shown.samples,
		   projection->histogram.plan.children ? "own " : "",
		   browser->query.options.relative ? ", relative" : "");
	draw_ends(canvas_pen(canvas, 2, INK_SOURCE), text, out_text(&share));
	return true;
}

struct area banner_draw(struct browser *browser, struct canvas *canvas, const char *hints)
{
	draw_ledger(browser, canvas);
	draw_verdict(browser, canvas);

	const int top = 2 + draw_zoom(browser, canvas);

	if (canvas->height > top)
		draw_ends(canvas_pen(canvas, canvas->height - 1, INK_BAR),
			  browser->message.size ? out_text(&browser->message) : hints, "");
	return (struct area){canvas, top, MAX(canvas->height - 1 - top, 0)};
}
