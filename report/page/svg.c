#include "report/page/svg.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/page/caption.h"

/* All in pixels. */
#define PICTURE_WIDTH 1200
#define MARGIN 10
#define GRAPH_WIDTH (PICTURE_WIDTH - 2 * MARGIN)
#define ROW_HEIGHT 18
#define BASELINE 13
#define LETTER_WIDTH 7.3
#define TEXT_INSET 3
#define SWATCH_SIZE 11
#define NARROWEST_BOX 0.5

#define FEWEST_LETTERS 6
#define CAPTION_COLUMNS ((size_t)(GRAPH_WIDTH / LETTER_WIDTH))

/* Of some neighbouring stacks. */
struct sums {
	uint64_t weight, samples;
	uint64_t before_weight; /* in a comparison */
	uint64_t state_weights[STATE_PAINTS];
	struct box_change change;
};

/* The stacks from `first` to `end`, which share `depth` functions. */
struct svg_box {
	uint32_t first, end, depth;
	uint64_t start; /* the weight to its left */
};

struct painter {
	const struct svg_picture *picture;
	struct sums *by_stack, whole;
	bool is_used[PAINTS];
	uint32_t rows;
	struct out boxes, name;
};

static void painter_destroy(struct painter *painter)
{
	free(painter->by_stack);
	out_destroy(&painter->boxes);
	out_destroy(&painter->name);
}

static struct sums *sum_by_stack(const struct svg_picture *picture)
{
	const struct flame *flame = picture->flame;
	struct sums *all = xcalloc(flame->stacks.all.count, sizeof(*all));

	vec_each(cell, &flame->cells) {
		struct sums *sums = &all[cell->stack];
		const uint64_t weight = flame_weight(flame, cell->tally);

		if (picture->changes)
			box_change_add_cell(&sums->change, picture->changes, flame, cell);
		if (picture->changes && !cell->thread) {
			sums->before_weight += weight;
			continue;
		}
		sums->weight += weight;
		sums->samples += cell->tally.samples;
		sums->state_weights[flame_stack(flame, cell->stack).state - PAINT_RUNNING] +=
			weight;
	}
	return all;
}

static struct sums sum_box(const struct painter *painter, struct svg_box box)
{
	struct sums sums = {};

	for (const struct sums *each = painter->by_stack + box.first;
	     each < painter->by_stack + box.end; each++) {
		sums.weight += each->weight;
		sums.samples += each->samples;
		sums.before_weight += each->before_weight;
		for (size_t i = 0; i < STATE_PAINTS; i++)
			sums.state_weights[i] += each->state_weights[i];
		box_change_add(&sums.change, &each->change);
	}
	return sums;
}

static double pixels_of(const struct painter *painter, uint64_t weight)
{
	return GRAPH_WIDTH * share_of(weight, painter->whole.weight);
}

/* How many bytes the first so many characters have. */
static size_t fit_columns(const char *text, size_t length, size_t columns)
{
	size_t bytes = 0;

	for (; bytes < length && columns; columns--)
		bytes += utf8_length(text + bytes, length - bytes) ?: 1;
	return bytes;
}

static void print_rectangle(struct painter *painter, double x, uint32_t row, double width,
			    enum paint paint)
{
	painter->is_used[paint] = true;
	out_printf(&painter->boxes,
		   "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>", x,
		   row * ROW_HEIGHT, width, ROW_HEIGHT - 1, paint_kinds[paint].colour);
}

/* Under --wall, a box is divided among the states of its time. */
static void fill_box(struct painter *painter, double x, uint32_t row, double width,
		     const struct sums *sums, enum paint paint)
{
	if (painter->picture->changes || !painter->picture->is_wall) {
		print_rectangle(painter, x, row, width,
				painter->picture->changes
					? paint_of_change(painter->picture->changes, &sums->change)
					: paint);
		return;
	}
	for (size_t i = 0; i < STATE_PAINTS; i++) {
		const double part = width * share_of(sums->state_weights[i], sums->weight);

		if (part > 0)
			print_rectangle(painter, x, row, part, (enum paint)(PAINT_RUNNING + i));
		x += part;
	}
}

/* In a comparison, that is "19.2→32.3%". */
static void print_share(const struct painter *painter, const struct sums *sums, int decimals,
			struct out *out)
{
	const struct flame_changes *changes = painter->picture->changes;

	if (changes)
		out_printf(out, "%.*f→", decimals,
			   percent_of(sums->before_weight, changes->wholes[0]));
	out_printf(out, "%.*f%%", decimals,
		   percent_of(sums->weight, changes ? changes->wholes[1] : painter->whole.weight));
}

static void print_tooltip(struct painter *painter, const struct sums *sums, const char *name)
{
	struct out *out = &painter->boxes;

	out_str(out, "<title>");
	print_share(painter, sums, 2, out);
	if (painter->picture->is_wall && !painter->picture->changes)
		out_printf(out, ", %.3f ms: ", (double)sums->weight / NS_PER_MS);
	else
		out_printf(out, ", %" PRIu64 " samples: ", sums->samples);
	out_markup_str(out, name);
	out_str(out, "</title>");
}

/* Of a name that doesn't fit, the part after its scopes says more than "std::__". */
static void drop_scopes(struct out *label, size_t start)
{
	const char *name = out_text(label) + start;

	for (const char *scope; (scope = strstr(name, "::")) && scope[2];)
		name = scope + 2;
	label->size = start + strlen(name);
	memmove(label->data + start, name, label->size - start);
}

static void print_label(struct painter *painter, double x, uint32_t row, double width,
			const struct sums *sums, const struct flame_function *function)
{
	const size_t columns = (size_t)fmax((width - 2 * TEXT_INSET) / LETTER_WIDTH, 0);
	struct out *label = &painter->name;

	label->size = 0;
	print_share(painter, sums, 1, label);
	out_char(label, ' ');
	/* A box too narrow for both has the name alone. */
	if (columns < label->size + FEWEST_LETTERS)
		label->size = 0;

	const size_t figure_bytes = label->size;

	if (!function)
		out_str(label, "all");
	else if (painter->picture->has_whole_names)
		out_name(label, function->name);
	else
		flame_function_print_short(function, label);
	if (columns < 3)
		return;
	if (!painter->picture->has_whole_names &&
	    fit_columns(label->data, label->size, columns) < label->size)
		drop_scopes(label, figure_bytes);

	const bool fits = fit_columns(label->data, label->size, columns) == label->size;

	out_printf(&painter->boxes, "<text x=\"%.1f\" y=\"%u\">", x + TEXT_INSET,
		   row * ROW_HEIGHT + BASELINE);
	out_markup(&painter->boxes, label->data,
		   fit_columns(label->data, label->size, columns - !fits));
	out_str(&painter->boxes, fits ? "</text>" : "…</text>");
}

static void print_box(struct painter *painter, struct svg_box box, const struct sums *sums)
{
	const struct flame *flame = painter->picture->flame;
	const struct flame_function *function =
		box.depth ? &flame->functions
				     .items[flame_stack(flame, box.first).functions[box.depth - 1] -
					    1]
			  : NULL;
	const double x = pixels_of(painter, box.start);
	const double width = fmax(pixels_of(painter, sums->weight) - 1, NARROWEST_BOX);

	painter->rows = MAX(painter->rows, box.depth + 1);
	out_str(&painter->boxes, "<g>");
	print_tooltip(painter, sums, function ? function->name->raw : "all");
	fill_box(painter, x, box.depth, width, sums, function ? function->paint : PAINT_COMMAND);
	print_label(painter, x, box.depth, width, sums, function);
	out_str(&painter->boxes, "</g>\n");
}

/* 0 if the stack has ended by then. */
static uint32_t function_below(const struct flame *flame, uint32_t index, uint32_t depth)
{
	const struct flame_stack stack = flame_stack(flame, index);

	return depth < stack.depth ? stack.functions[depth] : 0;
}

static void print_boxes(struct painter *painter)
{
	const struct flame *flame = painter->picture->flame;
	scoped(memory) VEC(struct svg_box) pending = {};

	vec_push(&pending, (struct svg_box){.end = (uint32_t)flame->stacks.all.count});
	painter->whole = sum_box(painter, pending.items[0]);
	for (size_t i = 0; painter->whole.weight && i < pending.count; i++) {
		const struct svg_box box = pending.items[i];
		const struct sums sums = sum_box(painter, box);
		struct svg_box child = {box.first, box.first, box.depth + 1, box.start};

		print_box(painter, box, &sums);
		for (; child.first < box.end; child.first = child.end) {
			const uint32_t function = function_below(flame, child.first, box.depth);
			uint64_t weight = 0;

			while (child.end < box.end &&
			       function_below(flame, child.end, box.depth) == function)
				weight += painter->by_stack[child.end++].weight;
			if (function && pixels_of(painter, weight) >= NARROWEST_BOX)
				vec_push(&pending, child);
			child.start += function ? weight : 0;
		}
	}
}

/* Returns how many rows it took. */
static uint32_t print_caption(const char *text, uint32_t first_row, struct out *out)
{
	uint32_t row = first_row;

	while (*text) {
		const size_t whole = strcspn(text, "\n");
		size_t length = fit_columns(text, whole, CAPTION_COLUMNS);
		const char *blank = length < whole ? memrchr(text, ' ', length) : NULL;

		length = blank && blank > text ? (size_t)(blank - text) : length;
		out_printf(out, "<text y=\"%u\"%s>", row++ * ROW_HEIGHT + BASELINE,
			   starts_with(text, "Warning") ? " fill=\"#b3261e\" font-weight=\"bold\""
							: "");
		out_markup(out, text, length);
		out_str(out, "</text>\n");
		text += length + (text[length] == '\n' || text[length] == ' ');
	}
	return row - first_row;
}

static void print_legend(const struct painter *painter, uint32_t row, struct out *out)
{
	double x = 0;

	for (enum paint paint = 0; paint < PAINTS; paint++) {
		if (!painter->is_used[paint])
			continue;
		out_printf(out,
			   "<rect x=\"%.0f\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"%s\"/>"
			   "<text x=\"%.0f\" y=\"%u\">%s</text>\n",
			   x, row * ROW_HEIGHT + TEXT_INSET, SWATCH_SIZE, SWATCH_SIZE,
			   paint_kinds[paint].colour, x + SWATCH_SIZE + TEXT_INSET,
			   row * ROW_HEIGHT + BASELINE, paint_kinds[paint].legend);
		x += 3 * SWATCH_SIZE + LETTER_WIDTH * (double)strlen(paint_kinds[paint].legend);
	}
}

void svg_print(const struct svg_picture *picture, struct out *out)
{
	scoped(painter) struct painter painter = {picture, sum_by_stack(picture)};
	scoped(out) struct out heading = {};
	uint32_t rows = 1;

	print_boxes(&painter);
	rows += print_caption(picture->caption, rows, &heading);
	if (!painter.rows)
		rows += print_caption("There are no samples to show.", rows, &heading);
	print_legend(&painter, rows++, &heading);

	const uint32_t top = rows * ROW_HEIGHT + MARGIN;
	const uint32_t height = top + painter.rows * ROW_HEIGHT + 2 * MARGIN;

	out_printf(out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		   "viewBox=\"0 0 %d %u\" "
		   "font-family=\"monospace\" font-size=\"12\" fill=\"" INK "\">\n<title>",
		   PICTURE_WIDTH, height, PICTURE_WIDTH, height);
	out_markup_str(out, picture->title);
	out_printf(out,
		   "</title>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n"
		   "<g transform=\"translate(%d %d)\">\n<text y=\"%d\" font-size=\"15\" "
		   "font-weight=\"bold\">",
		   MARGIN, MARGIN, BASELINE);
	out_markup_str(out, picture->title);
	out_printf(out, "</text>\n%s<g transform=\"translate(0 %u)\">\n", out_text(&heading), top);
	out_pass_on(out, out_text(&painter.boxes), painter.boxes.size);
	out_str(out, "</g>\n</g>\n</svg>\n");
}
