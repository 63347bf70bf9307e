#include "report/views/table/rows.h"

#include "base/pages.h"
#include "base/text.h"

#define ROWS_PER_PAGE 2048

struct row_writer {
	struct graph graph;
	struct out cell;
	VEC(int) widths; /* by column */
};

/* A list of one, which makes its column say the same in every row. */
static const char *only_choice(const struct selection_options *selection,
			       const struct sort_key *key)
{
	const char *list = key->facet		      ? NULL
			   : equal(key->name, "comm") ? selection->comms
			   : equal(key->name, "dso")  ? selection->dsos
			   : equal(key->name, "sym")  ? selection->symbols
						      : NULL;

	return list && !strchr(list, ',') ? list : NULL;
}

const char *rows_constant(const struct rows *rows, const struct sort_key *key)
{
	/* A table needs a column. */
	vec_each(other, &rows->options->keys)
		if (!only_choice(&rows->reading->selection, *other))
			return only_choice(&rows->reading->selection, key);
	return NULL;
}

static void add_column(struct rows *rows, struct table_field field)
{
	static const char *const headings[TABLE_FIGURES] = {
		[TABLE_CHILDREN] = "Children", [TABLE_SELF] = "Self",
		[TABLE_KERNEL] = "sys",	       [TABLE_USER] = "usr",
		[TABLE_SAMPLES] = "Samples",   [TABLE_PERIOD] = "Period"};
	const bool children = rows->histogram->plan.children;
	const char *heading = field.key					? field.key->heading
			      : field.figure == TABLE_SELF && !children ? "Overhead"
									: headings[field.figure];

	vec_each(known, &rows->columns)
		if (field.figure && known->field.figure == field.figure)
			return;
	if (field.key && !rows_constant(rows, field.key))
		vec_push(&rows->columns,
			 (struct table_column){field, heading, (int)strlen(heading)});
	if (field.figure && (children || field.figure != TABLE_CHILDREN))
		vec_push(&rows->columns,
			 (struct table_column){field, heading,
					       (field.figure < TABLE_SAMPLES ? 8 : 12) *
						       (int)rows->histogram->columns.count});
}

/* As in perf, the entries that are not shown count too. */
static void measure_page(void *context, size_t page, uint32_t worker)
{
	const struct rows *rows = context;
	const struct histogram *histogram = rows->histogram;
	const size_t end = MIN((page + 1) * ROWS_PER_PAGE, histogram->entries.count);
	struct row_writer *writer = &rows->writers.items[worker];
	struct out cell = writer->cell;

	vec_extend(&writer->widths, rows->columns.count);
	for (size_t column = 0; column < rows->columns.count; column++) {
		const struct sort_key *key = rows->columns.items[column].field.key;
		int width = writer->widths.items[column];

		for (size_t entry = page * ROWS_PER_PAGE; key && entry < end; entry++) {
			const struct key_value value = entry_value(histogram, (uint32_t)entry);

			cell.size = 0;
			sort_key_print(key, &cell, value);
			if (key->aspects & ASPECT_FUNCTION && value.place->site->is_inlined)
				cell.size -= strlen(" (inlined)");
			width = MAX(width, (int)cell.size);
		}
		writer->widths.items[column] = width;
	}
	writer->cell = cell;
}

void rows_plan_columns(struct rows *rows)
{
	const struct histogram *histogram = rows->histogram;
	const struct table_options *options = rows->options;
	const struct table_layout *layout = options->layout;
	const bool is_usual = !layout || !layout->is_strict;
	const bool is_asked[TABLE_FIGURES] = {[TABLE_CHILDREN] = is_usual,
					      [TABLE_SELF] = is_usual,
					      [TABLE_KERNEL] = options->show_modes,
					      [TABLE_USER] = options->show_modes,
					      [TABLE_SAMPLES] = options->show_samples,
					      [TABLE_PERIOD] = options->show_period};

	rows->columns.count = 0;
	vec_extend(&rows->writers, crew_size(histogram->profile->crew));
	for (enum table_figure figure = 0; figure < TABLE_FIGURES; figure++)
		if (is_asked[figure] && (is_usual || !layout_has_figure(layout, figure)))
			add_column(rows, (struct table_field){figure});
	for (size_t i = 0; i < (layout ? layout->fields.count : options->keys.count); i++)
		add_column(rows, layout ? layout->fields.items[i]
					: (struct table_field){.key = options->keys.items[i]});
	crew_each(histogram->profile->crew,
		  (histogram->entries.count + ROWS_PER_PAGE - 1) / ROWS_PER_PAGE, measure_page,
		  rows);
	vec_each(writer, &rows->writers) {
		for (size_t i = 0; i < writer->widths.count; i++)
			rows->columns.items[i].width =
				MAX(rows->columns.items[i].width, writer->widths.items[i]);
		writer->widths.count = 0;
	}
	for (size_t i = 0; layout && i < MIN(layout->widths.count, rows->columns.count); i++) {
		rows->columns.items[i].is_fixed = layout->widths.items[i];
		rows->columns.items[i].width =
			(int)layout->widths.items[i] ?: rows->columns.items[i].width;
	}
}

/* One symbol of a JIT or a template can be thousands of characters long. */
static int heading_width(const struct rows *rows, const struct table_column *column)
{
	const int most_in_last_column = 60;

	return column == &vec_last(&rows->columns) && !column->is_fixed
		       ? MIN(column->width, most_in_last_column)
		       : column->width;
}

static void print_headings(const struct rows *rows, struct out *out)
{
	const char *separator = rows->options->separator;

	vec_each(column, &rows->columns) {
		out_str(out, column == rows->columns.items ? "# " : separator ?: "  ");
		out_padded(out, column->heading,
			   column->is_fixed ? strnlen(column->heading, (size_t)column->width)
					    : strlen(column->heading),
			   column->field.key ? -heading_width(rows, column) : column->width);
	}
	out_char(out, '\n');
	if (separator)
		return;
	vec_each(column, &rows->columns) {
		out_str(out, column == rows->columns.items ? "# " : "  ");
		out_repeat(out, '.', heading_width(rows, column));
	}
	out_str(out, "\n#\n");
}

void rows_print_figures(const struct rows *rows, const struct figures *figures,
			const struct table_column *column, struct out *out)
{
	const struct histogram *histogram = rows->histogram;
	const enum table_figure figure = column->field.figure;
	const int width =
		rows->options->separator ? 0 : column->width / (int)histogram->columns.count;

	for (size_t i = 0; i < histogram->columns.count; i++) {
		const uint64_t value = figure_value(&figures[i], figure);

		out_char(out, ' ');
		if (figure < TABLE_SAMPLES)
			print_percent(out, percent_of(value, histogram->totals.items[i].period),
				      MAX(width - 2, 0));
		else
			out_u64(out, value, MAX(width - 1, 0));
	}
}

/* Not in the middle of a character. */
static void cut_to_width(struct out *cell, size_t width)
{
	while (width && width < cell->size && (cell->data[width] & 0xc0) == 0x80)
		width--;
	cell->size = MIN(cell->size, width);
}

static void print_row(const struct rows *rows, uint32_t entry, struct out *cell, struct out *out)
{
	const char *separator = rows->options->separator;

	vec_each(column, &rows->columns) {
		const struct sort_key *key = column->field.key;

		if (!separator)
			out_str(out, "  ");
		else if (column != rows->columns.items)
			out_str(out, separator);
		cell->size = 0;
		if (key) {
			sort_key_print(key, cell, entry_value(rows->histogram, entry));
			out_hide_separator(cell, separator);
			cut_to_width(cell, column->is_fixed ? (size_t)column->width : SIZE_MAX);
		} else {
			rows_print_figures(rows, entry_figures(rows->histogram, entry, 0), column,
					   separator ? cell : out);
		}
		if (key || separator)
			out_padded(out, out_text(cell), cell->size,
				   column == &vec_last(&rows->columns) ? 0 : -column->width);
	}
	out_char(out, '\n');
}

void rows_prepare_graph(const struct rows *rows, struct graph *graph, struct out *out)
{
	graph->options = &rows->options->graph;
	graph->splitter.profile = rows->histogram->profile;
	graph->splitter.from_callers = rows->options->graph.from_callers;
	graph->total_period = rows->histogram->totals.items->period;
	graph->out = out;
}

/* In the order of the rows, their entries and places are all over memory. */
static void fetch_rows_ahead(const struct histogram *histogram, size_t row)
{
	const size_t gap = 3;

	if (row + 3 * gap >= histogram->rows.count)
		return;
	__builtin_prefetch(&histogram->entries.items[histogram->rows.items[row + 3 * gap]]);
	__builtin_prefetch(entry_figures(histogram, histogram->rows.items[row + 3 * gap], 0));
	__builtin_prefetch(entry_value(histogram, histogram->rows.items[row + 2 * gap]).place);
	__builtin_prefetch(entry_value(histogram, histogram->rows.items[row + gap]).place->site);
}

static void print_page(void *context, size_t page, uint32_t worker, struct out *out)
{
	const struct rows *rows = context;
	const struct histogram *histogram = rows->histogram;
	/* A copy, so that no two workers write to one cache line. */
	struct row_writer writer = rows->writers.items[worker];

	rows_prepare_graph(rows, &writer.graph, out);
	for (size_t row = rows->page_starts.items[page]; row < rows->page_starts.items[page + 1];
	     row++) {
		const uint32_t entry = histogram->rows.items[row];
		const uint32_t graph = histogram->entries.items[entry].graph;

		fetch_rows_ahead(histogram, row);
		print_row(rows, entry, &writer.cell, out);
		if (graph)
			graph_print(&writer.graph, &histogram->graphs.items[graph - 1]);
	}
	rows->writers.items[worker] = writer;
}

/* A stack in a graph is about as much work as a row. */
static void plan_pages(struct rows *rows)
{
	const struct histogram *histogram = rows->histogram;
	size_t work = ROWS_PER_PAGE, graphs_left = histogram->graphs.count;

	rows->page_starts.count = 0;
	for (uint32_t row = 0; row < histogram->rows.count; row++, work++) {
		const uint32_t graph =
			graphs_left ? histogram->entries.items[histogram->rows.items[row]].graph
				    : 0;

		if (work >= ROWS_PER_PAGE) {
			vec_push(&rows->page_starts, row);
			work = 0;
		}
		work += graph ? histogram->graphs.items[graph - 1].count : 0;
		graphs_left -= graph != 0;
	}
	vec_push(&rows->page_starts, (uint32_t)histogram->rows.count);
}

void rows_print(struct rows *rows, struct out *out)
{
	struct crew *crew = rows->histogram->profile->crew;

	rows_plan_columns(rows);
	if (!rows->reading->quiet)
		print_headings(rows, out);
	plan_pages(rows);
	pages_print(crew, rows->page_starts.count - 1, print_page, rows, out);
}

void rows_destroy(struct rows *rows)
{
	vec_each(writer, &rows->writers) {
		graph_destroy(&writer->graph);
		out_destroy(&writer->cell);
		vec_free(&writer->widths);
	}
	vec_free(&rows->writers);
	vec_free(&rows->columns);
	vec_free(&rows->page_starts);
}
