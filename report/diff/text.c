/* A diff as perf's table, with our columns of time and change. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/diff/views.h"
#include "report/views/summary.h"
#include "report/views/table/rows.h"

/* One symbol of a JIT or a template can be thousands of characters long. */
#define MOST_IN_LAST_HEADING 60

enum content {
	CONTENT_BASELINE,
	CONTENT_COMPUTED,
	CONTENT_PERIOD,
	CONTENT_TIME,
	CONTENT_CHANGE,
	CONTENT_KEY,
};

struct text_column {
	enum content content;
	size_t side;
	const struct sort_key *key;
	char heading[48];
	int width;
};

struct unit {
	const char *name;
	double size;
	int decimals;
};

struct typesetter {
	const struct diff *diff;
	const struct event_comparison *comparison;
	struct unit unit;
	VEC(struct text_column) columns;
	struct out cell;
};

static void typesetter_destroy(struct typesetter *text)
{
	vec_free(&text->columns);
	out_destroy(&text->cell);
}

/* One for the whole table, so that its figures compare at a glance. */
static struct unit choose_unit(const struct event_comparison *comparison)
{
	double most = 0;

	vec_each(side, &comparison->sides)
		most = fmax(most, mean_period(side, side->evidence.total.period));
	if (comparison->event->is_clock)
		return most < 100e9 ? (struct unit){"ms", 1e6, 1} : (struct unit){"s", 1e9, 2};
	return most < 1e8 ? (struct unit){"", 1, 0} : (struct unit){"M", 1e6, 1};
}

static void print_time(struct out *out, double period, struct unit unit)
{
	out_printf(out, "%.*f%s", unit.decimals, period / unit.size, unit.name);
}

/* With a decimal near zero, where the sign decides. */
static void print_growth(struct out *out, double ratio)
{
	const double percent = 100 * (ratio - 1);

	if (isinf(ratio))
		out_str(out, "+inf");
	else
		out_printf(out, "%+.*f%%", fabs(percent) < 1 && percent != 0, percent);
}

static void print_interval(struct out *out, struct time_change change)
{
	print_growth(out, change.low);
	out_str(out, "..");
	print_growth(out, change.high);
}

static void print_change(struct out *out, struct time_change change)
{
	if (isnan(change.ratio) || (change.low == 0 && isinf(change.high)))
		return;
	if (isinf(change.ratio) || change.ratio == 0)
		out_str(out, change.ratio == 0 ? "gone" : "new");
	else
		print_interval(out, change);
	out_str(out, is_significant(change) ? " *" : "  ");
}

static void print_computed(struct out *out, struct row_reading reading,
			   enum computation computation)
{
	if (isnan(reading.ratio))
		return;
	if (computation != COMPUTE_RATIO)
		out_printf(out, "%+.2f%%", reading.delta);
	else if (isinf(reading.ratio))
		out_str(out, "N/A");
	else
		out_printf(out, "%.6f", reading.ratio);
}

/* Fills the cell, and returns its colour. */
static enum colour fill_cell(struct typesetter *text, const struct text_column *column,
			     uint32_t row)
{
	const struct diff_options *options = text->diff->options;
	struct out *cell = &text->cell;

	cell->size = 0;
	if (column->key) {
		row_print_key(&text->comparison->rows.items[row], column->key, cell);
		return COLOUR_NONE;
	}

	const struct row_reading reading = comparison_read(text->comparison, row, column->side);

	if (column->content == CONTENT_COMPUTED)
		print_computed(cell, reading, options->computation);
	else if (column->content == CONTENT_CHANGE)
		print_change(cell, reading.change);
	else if (!reading.tally.samples)
		return COLOUR_NONE;
	else if (column->content == CONTENT_TIME)
		print_time(cell, reading.time, text->unit);
	else if (column->content == CONTENT_PERIOD)
		out_printf(cell, "%.0f", reading.time);
	else if (options->separator)
		out_printf(cell, "%.2f", reading.share);
	else
		print_percent(cell, reading.share, 0);
	if (column->content == CONTENT_TIME || !is_significant(reading.change))
		return COLOUR_NONE;
	return reading.change.low > 1 ? COLOUR_RED : COLOUR_GREEN;
}

static void add_figure(struct typesetter *text, enum content content, size_t side,
		       const char *heading, int width)
{
	struct text_column column = {content, side};

	if (text->comparison->sides.count > 2)
		snprintf(column.heading, sizeof(column.heading), "%s/%zu", heading, side);
	else
		snprintf(column.heading, sizeof(column.heading), "%s", heading);
	column.width = MAX(width, (int)strlen(column.heading));
	vec_push(&text->columns, column);
}

static void add_our_columns(struct typesetter *text)
{
	add_figure(text, CONTENT_TIME, 0, "Before", 0);
	for (size_t side = 1; side < text->comparison->sides.count; side++) {
		add_figure(text, CONTENT_TIME, side, "After", 0);
		add_figure(text, CONTENT_CHANGE, side, "Own change", 0);
	}
}

/* What was selected for this key, if that makes its column say the same in every row; or NULL. */
static const char *constant_of(const struct diff_options *options, const struct sort_key *key)
{
	const struct table_options table = {.keys = options->keys};

	return rows_constant(&(struct rows){&table, &options->replay}, key);
}

static void plan_columns(struct typesetter *text)
{
	static const struct {
		const char *heading;
		int width;
	} computed[] = {[COMPUTE_DELTA_ABS] = {"Delta Abs", 9},
			[COMPUTE_DELTA] = {"Delta", 7},
			[COMPUTE_RATIO] = {"Ratio", 14}};
	const struct diff_options *options = text->diff->options;
	const int period_width = 14;

	for (size_t side = 0; side < text->comparison->sides.count; side++) {
		if (side)
			add_figure(text, CONTENT_COMPUTED, side,
				   computed[options->computation].heading,
				   computed[options->computation].width);
		else
			add_figure(text, CONTENT_BASELINE, side, "Baseline", 0);
		if (options->show_period)
			add_figure(text, CONTENT_PERIOD, side, side ? "Period" : "Base period",
				   period_width);
	}
	/* With a separator, perf's fields keep their numbers. */
	if (!options->separator)
		add_our_columns(text);
	vec_each(key, &options->keys) {
		struct text_column column = {CONTENT_KEY, .key = *key,
					     .width = (int)strlen((*key)->heading)};

		snprintf(column.heading, sizeof(column.heading), "%s", (*key)->heading);
		if (!constant_of(options, *key))
			vec_push(&text->columns, column);
	}
	if (options->separator)
		add_our_columns(text);
}

static void measure_columns(struct typesetter *text)
{
	vec_each(column, &text->columns) {
		vec_each(row, &text->comparison->shown) {
			fill_cell(text, column, *row);
			column->width = MAX(column->width, (int)text->cell.size);
		}
		if (column == &vec_last(&text->columns))
			column->width = MIN(column->width, MOST_IN_LAST_HEADING);
	}
}

static void print_headings(const struct typesetter *text, struct out *out)
{
	const char *separator = text->diff->options->separator;

	vec_each(column, &text->columns) {
		const bool is_padded = !separator && column != &vec_last(&text->columns);

		out_str(out, column == text->columns.items ? "# " : separator ?: "  ");
		out_padded(out, column->heading, strlen(column->heading),
			   is_padded * (column->key ? -column->width : column->width));
	}
	out_char(out, '\n');
	if (separator)
		return;
	vec_each(column, &text->columns) {
		out_str(out, column == text->columns.items ? "# " : "  ");
		out_repeat(out, '.', column->width);
	}
	out_str(out, "\n#\n");
}

static void print_row(struct typesetter *text, uint32_t row, struct out *out)
{
	const char *separator = text->diff->options->separator;
	struct out *cell = &text->cell;

	vec_each(column, &text->columns) {
		const enum colour colour = fill_cell(text, column, row);
		const bool is_padded = !separator && column != &vec_last(&text->columns);

		/* So that the line still splits into its columns. */
		while (separator && !column->key && cell->size && cell->data[cell->size - 1] == ' ')
			cell->size--;
		out_hide_separator(cell, separator);
		out_str(out, !separator ? "  " : column == text->columns.items ? "" : separator);
		if (colour)
			out_colour(out, colour);
		out_padded(out, out_text(cell), cell->size,
			   is_padded * (column->key ? -column->width : column->width));
		if (colour)
			out_colour(out, COLOUR_NONE);
	}
	out_char(out, '\n');
}

static void print_total(const struct typesetter *text, size_t index, struct out *out)
{
	const struct side *side = &text->comparison->sides.items[index];
	const struct judgement *judgement = &side->judgement;
	const struct side_options *asked = &text->diff->options->sides.items[index];
	const uint64_t stretch_ns = runs_stretch_ns(&text->diff->runs, index);

	out_printf(out, "#  [%zu] ", index);
	out_safe_str(out, asked->is_stretch ? asked->name : asked->inputs.items[0]);
	if (side->evidence.runs > 1)
		out_printf(out, " and %" PRIu32 " more", side->evidence.runs - 1);
	if (asked->selection.time) {
		out_str(out, " at ");
		out_safe_str(out, asked->selection.time);
		if (stretch_ns)
			out_printf(out, ", %.3f s", (double)stretch_ns / NS_PER_S);
	}
	out_printf(out, "%s: %" PRIu64 " samples", index ? "" : " (Baseline)",
		   side->evidence.total.samples);
	if (side->evidence.runs) {
		out_str(out, ", ");
		print_time(out, mean_period(side, side->evidence.total.period), text->unit);
		out_str(out, text->comparison->event->is_clock ? "" : " events");
		out_str(out, side->evidence.runs > 1 ? " each" : "");
	}
	if (is_judged(text->comparison, index)) {
		out_printf(out, ", %+.1f%%", 100 * (judgement->total.ratio - 1));
		if (!isnan(judgement->total.low)) {
			out_str(out, " (");
			print_interval(out, judgement->total);
			out_str(out, is_significant(judgement->total) ? " *)" : ")");
		}
		if (!isnan(judgement->drift))
			out_printf(out, ". Drift: %+.1f%%", 100 * (judgement->drift - 1));
	}
	out_char(out, '\n');
}

static void print_comparison(const struct diff *diff, const struct event_comparison *comparison,
			     struct out *out)
{
	scoped(typesetter) struct typesetter text = {diff, comparison, choose_unit(comparison)};

	plan_columns(&text);
	if (!diff->options->separator)
		measure_columns(&text);
	if (!diff->options->replay.quiet) {
		out_printf(out, "# Event '%s'\n#\n# Data files:\n", comparison->event->name->text);
		for (size_t side = 0; side < comparison->sides.count; side++)
			print_total(&text, side, out);
		out_str(out, "#\n");
		print_headings(&text, out);
	}
	vec_each(row, &comparison->shown)
		print_row(&text, *row, out);
}

static void print_preamble(const struct diff *diff, const mismatch_vec *mismatches, struct out *out)
{
	summary_print_verdicts(runs_recordings(&diff->runs), "# ", out);
	vec_each(mismatch, mismatches) {
		out_str(out, "# ");
		out_colour(out, COLOUR_RED);
		out_str(out, "Warning:");
		out_colour(out, COLOUR_NONE);
		out_char(out, ' ');
		out_safe_str(out, mismatch->text);
		out_str(out, ".\n");
	}
	vec_each(kin, &diff->kinship.kins)
		if (kin->original)
			out_printf(out, "# Note: " KIN_NOTE ".\n", kin->name->text,
				   kin->original->name->text);
	out_str(out, "#\n# Own change: in a row's time, beyond the drift of the rest, at 95% "
		     "confidence. *: more than noise.\n#\n");
}

void diff_print_text(const struct diff *diff, const mismatch_vec *mismatches, struct out *out)
{
	if (!diff->options->replay.quiet)
		print_preamble(diff, mismatches, out);
	vec_each(comparison, &diff->comparisons) {
		out_str(out, comparison == diff->comparisons.items ? "" : "\n");
		print_comparison(diff, comparison, out);
	}
}
