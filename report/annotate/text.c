/* A listing as text. Its heading and the start of each instruction's line are as perf has them. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/annotate/listing.h"

#define HOTTEST_COUNT 10
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5
#define SHOWN_BYTES 8

struct listing_page {
	const struct listing *listing;
	const struct listing_style *style;
	struct out *out;
	int figure_width, address_width;
};

double listing_percent(const struct listing_column *column, struct tally tally,
		       enum percent_type type)
{
	const bool is_local = type == PERCENT_LOCAL_PERIOD || type == PERCENT_LOCAL_HITS;
	const struct tally whole = is_local ? column->total : column->event->total;

	return type == PERCENT_LOCAL_HITS || type == PERCENT_GLOBAL_HITS || !whole.period
		       ? percent_of(tally.samples, whole.samples)
		       : percent_of(tally.period, whole.period);
}

/* `tallies` may be NULL. */
static void print_figures(const struct listing_page *page, const struct tally *tallies)
{
	const enum listing_figure figure = page->style->figure;
	struct out *out = page->out;

	for (size_t i = 0; i < page->listing->columns.count; i++) {
		const struct tally tally = tallies ? tallies[i] : (struct tally){};
		const double percent = listing_percent(&page->listing->columns.items[i], tally,
						       page->style->percent_type);

		if (percent > WARM_PERCENT)
			out_colour(out, percent >= HOT_PERCENT ? COLOUR_RED : COLOUR_GREEN);
		if (figure != FIGURE_PERCENT)
			out_u64(out, figure == FIGURE_SAMPLES ? tally.samples : tally.period,
				page->figure_width);
		else if (tally.samples)
			out_printf(out, "%*.2f", page->figure_width, percent);
		else
			out_padded(out, "0.00", 4, page->figure_width);
		if (percent > WARM_PERCENT)
			out_colour(out, COLOUR_NONE);
	}
}

static void print_line_name(const struct listing_page *page, struct source_line line,
			    struct out *out)
{
	out_str(out, page->style->has_full_paths ? line.file->text : base_name(line.file->text));
	out_char(out, ':');
	out_i64(out, line.number, 0);
}

static void print_source(const struct listing_page *page, const struct listing_row *row, int width)
{
	const char *text = row->source ?: "";
	scoped(out) struct out name = {};

	if (!row->line.file) {
		out_str(page->out, "(no line)");
		return;
	}
	print_line_name(page, row->line, &name);
	out_padded(page->out, name.data, name.size, *text || row->is_stale ? -width : 0);
	out_str(page->out, row->is_stale ? " ! " : *text ? "   " : "");
	out_str(page->out, text + strspn(text, " "));
}

static void print_title(const struct listing_page *page)
{
	const struct listing *listing = page->listing;
	struct out *out = page->out;

	out_colour(out, COLOUR_BOLD);
	out_name(out, listing->signature ?: listing->label);
	out_colour(out, COLOUR_NONE);
	out_printf(out, " at %" PRIx64 " in %s\n", listing->start, listing->path->text);
	vec_each(column, &listing->columns)
		out_printf(out, "  %s: %" PRIu64 " of %" PRIu64 " samples, %.2f%%\n",
			   column->event->name->text, column->total.samples,
			   column->event->total.samples,
			   listing_percent(column, column->total, PERCENT_GLOBAL_PERIOD));
	vec_each(note, &listing->notes)
		out_printf(out, "  Note: %s\n", *note);
}

static void print_hottest_lines(const struct listing_page *page)
{
	const struct listing *listing = page->listing;
	const size_t count = MIN(listing->lines.count, HOTTEST_COUNT);
	scoped(out) struct out name = {};
	int width = 0;

	for (size_t i = 0; i < count; i++, name.size = 0) {
		print_line_name(page, listing->rows.items[listing->lines.items[i].row].line, &name);
		width = MAX(width, (int)name.size);
	}
	out_str(page->out, "\nHottest lines\n");
	for (size_t i = 0; i < count; i++) {
		print_figures(page, listing->lines.items[i].tallies);
		out_char(page->out, ' ');
		print_source(page, &listing->rows.items[listing->lines.items[i].row], width);
		out_char(page->out, '\n');
	}
}

static void print_hottest_instructions(const struct listing_page *page)
{
	const struct listing *listing = page->listing;

	out_str(page->out, "\nHottest instructions\n");
	for (size_t i = 0; i < MIN(listing->hottest.count, HOTTEST_COUNT); i++) {
		const struct listing_row *row = &listing->rows.items[listing->hottest.items[i]];

		print_figures(page, row->tallies);
		out_printf(page->out, " %" PRIx64 "%s%s\n", row->address, *row->text ? "   " : "",
			   row->text);
	}
}

static void print_heading(const struct listing_page *page)
{
	static const char *const figures[] = {" Percent", " Samples", " Period"};
	static const char *const types[] = {"local period", "local hits", "global period",
					    "global hits"};
	const struct listing *listing = page->listing;
	const struct name *binary =
		page->style->has_full_paths ? listing->path : listing->binary->short_name;
	scoped(out) struct out line = {};
	uint64_t samples = 0;

	out_printf(&line, "%-*s |\tSource code & Disassembly of %s for ",
		   page->figure_width * (int)listing->columns.count, figures[page->style->figure],
		   binary->text);
	vec_each(column, &listing->columns) {
		out_str(&line, column == listing->columns.items ? "" : ", ");
		out_name(&line, column->event->name);
		samples += column->total.samples;
	}
	out_printf(&line, " (%" PRIu64 " samples, percent: %s)", samples,
		   types[page->style->percent_type]);
	out_printf(page->out, "\n%s\n", out_text(&line));
	out_repeat(page->out, '-', (ptrdiff_t)line.size + 5);
	out_char(page->out, '\n');
}

static void print_instruction(const struct listing_page *page, const struct listing_row *row)
{
	struct out *out = page->out;

	if (page->style->shows_bytes && row->size_bytes) {
		for (uint32_t i = 0; i < row->size_bytes; i++)
			out_printf(out, "%02x ", row->bytes[i]);
		out_repeat(out, ' ', 3 * (SHOWN_BYTES - (ptrdiff_t)row->size_bytes));
	}
	out_str(out, row->size_bytes ? row->text : "(no code)");
	out_str(out, row->is_inside ? "   (inside the instruction above)" : "");
	if (page->style->shows_lines && row->line.file && row->tallies) {
		out_str(out, " // ");
		print_line_name(page, row->line, out);
	}
}

static void print_row(const struct listing_page *page, const struct listing_row *row)
{
	struct out *out = page->out;

	if (row->kind == LISTING_INSTRUCTION) {
		print_figures(page, row->tallies);
		out_str(out, " :   ");
		out_hex(out, row->address, page->address_width);
		out_str(out, ": ");
	} else {
		out_repeat(out, ' ', page->figure_width * (ptrdiff_t)page->listing->columns.count);
		out_padded(out, " :", 2, -(page->address_width + 7));
	}
	listing_print_gutter(row, page->style->is_unicode, out);
	if (row->kind == LISTING_INSTRUCTION) {
		out_str(out, "  ");
		print_instruction(page, row);
	} else {
		out_colour(out, row->kind == LISTING_HEADING ? COLOUR_BOLD : COLOUR_YELLOW);
		if (row->kind == LISTING_HEADING)
			out_printf(out, "[%s]", row->text);
		else
			print_source(page, row, 0);
		out_colour(out, COLOUR_NONE);
	}
	out_char(out, '\n');
}

static struct listing_page page_of(const struct listing *listing, const struct listing_style *style,
				   struct out *out)
{
	struct listing_page page = {
		listing, style, out, 8,
		snprintf(NULL, 0, "%" PRIx64, vec_last(&listing->rows).address)};

	vec_each(column, &listing->columns)
		if (style->figure != FIGURE_PERCENT)
			page.figure_width =
				MAX(page.figure_width, snprintf(NULL, 0, " %" PRIu64,
								style->figure == FIGURE_PERIOD
									? column->total.period
									: column->total.samples));
	return page;
}

void listing_print_summary(const struct listing *listing, const struct listing_style *style,
			   struct out *out)
{
	const struct listing_page page = page_of(listing, style, out);

	print_title(&page);
	if (listing->lines.count)
		print_hottest_lines(&page);
	else
		print_hottest_instructions(&page);
}

void listing_print_row(const struct listing *listing, const struct listing_style *style,
		       const struct listing_row *row, struct out *out)
{
	const struct listing_page page = page_of(listing, style, out);

	print_row(&page, row);
}

void listing_print(const struct listing *listing, const struct listing_style *style,
		   struct out *out)
{
	const struct listing_page page = page_of(listing, style, out);

	listing_print_summary(listing, style, out);
	print_heading(&page);
	vec_each(row, &listing->rows)
		print_row(&page, row);
}
