#include "report/views/table/rows.h"

#include "base/pages.h"
#include "base/text.h"

#define ROWS_PER_PAGE 2048

enum figure {
	FIGURE_CHILDREN,
	FIGURE_SELF,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
};

struct column {
	const char *heading;
	int width;
	enum figure figure;
	const struct sort_key *key; /* NULL for a figure */
};

struct row_writer {
	struct graph graph;
	struct out cell;
	VEC(int) widths; /* by column */
};

/* A list of one, which makes its column say the same in every row. */
static const char *only_choice(const struct selection_options *selection,
			       const struct sort_key *key)
{
	const char *list = equal(key->name, "comm")  ? selection->comms
			   : equal(key->name, "dso") ? selection->dsos
			   : equal(key->name, "sym") ? selection->symbols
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

static void add_figure(struct rows *rows, const char *heading, enum figure figure, int width)
{
	vec_push(&rows->columns,
		 (struct column){heading, width * (int)rows->histogram->columns.count, figure,
				 NULL});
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
		const struct sort_key *key = rows->columns.items[column].key;
		int width = writer->widths.items[column];

		for (size_t entry = page * ROWS_PER_PAGE; key && entry < end; entry++) {
			const struct key_value value = entry_value(histogram, (uint32_t)entry);

			cell.size = 0;
			key->print(&cell, value);
			if (key->aspects & ASPECT_FUNCTION && value.place->site->is_inlined)
				cell.size -= strlen(" (inlined)");
			width = MAX(width, (int)cell.size);
		}
		writer->widths.items[column] = width;
	}
	writer->cell = cell;
}

static void plan_columns(struct rows *rows)
{
	const struct histogram *histogram = rows->histogram;

	rows->columns.count = 0;
	if (histogram->plan.children)
		add_figure(rows, "Children", FIGURE_CHILDREN, 8);
	add_figure(rows, histogram->plan.children ? "Self" : "Overhead", FIGURE_SELF, 8);
	if (rows->options->show_samples)
		add_figure(rows, "Samples", FIGURE_SAMPLES, 12);
	if (rows->options->show_period)
		add_figure(rows, "Period", FIGURE_PERIOD, 12);
	vec_each(key, &rows->options->keys)
		if (!rows_constant(rows, *key))
			vec_push(&rows->columns,
				 (struct column){(*key)->heading, (int)strlen((*key)->heading),
						 .key = *key});
	crew_each(histogram->profile->crew,
		  (histogram->entries.count + ROWS_PER_PAGE - 1) / ROWS_PER_PAGE, measure_page,
		  rows);
	vec_each(writer, &rows->writers) {
		for (size_t i = 0; i < writer->widths.count; i++)
			rows->columns.items[i].width =
				MAX(rows->columns.items[i].width, writer->widths.items[i]);
		writer->widths.count = 0;
	}
}

/* One symbol of a JIT or a template can be thousands of characters long. */
static int heading_width(const struct rows *rows, const struct column *column)
{
	const int most_in_last_column = 60;

	return column == &vec_last(&rows->columns) ? MIN(column->width, most_in_last_column)
						   : column->width;
}

static void print_headings(const struct rows *rows, struct out *out)
{
	const char *separator = rows->options->separator;

	vec_each(column, &rows->columns) {
		out_str(out, column == rows->columns.items ? "# " : separator ?: "  ");
		out_padded(out, column->heading, strlen(column->heading),
			   column->key ? -heading_width(rows, column) : column->width);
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

static void print_figures(const struct rows *rows, uint32_t entry, enum figure figure,
			  struct out *out)
{
	const struct histogram *histogram = rows->histogram;
	const bool aligned = !rows->options->separator;

	for (size_t i = 0; i < histogram->columns.count; i++) {
		const struct figures *figures = entry_figures(histogram, entry, i);
		const uint64_t period =
			figure == FIGURE_CHILDREN ? figures->with_children : figures->self.period;

		out_char(out, ' ');
		if (figure <= FIGURE_SELF)
			print_percent(out, percent_of(period, histogram->totals.items[i].period),
				      aligned ? 6 : 0);
		else
			out_u64(out, figure == FIGURE_SAMPLES ? figures->self.samples : period,
				aligned ? 11 : 0);
	}
}

void rows_hide_separator(struct out *cell, const char *separator)
{
	for (size_t i = 0; separator && i < cell->size; i++)
		if (cell->data[i] == *separator)
			cell->data[i] = '.';
}

static void print_row(const struct rows *rows, uint32_t entry, struct out *cell, struct out *out)
{
	const char *separator = rows->options->separator;

	vec_each(column, &rows->columns) {
		if (!separator)
			out_str(out, "  ");
		else if (column != rows->columns.items)
			out_str(out, separator);
		cell->size = 0;
		if (column->key) {
			column->key->print(cell, entry_value(rows->histogram, entry));
			rows_hide_separator(cell, separator);
		} else {
			print_figures(rows, entry, column->figure, separator ? cell : out);
		}
		if (column->key || separator)
			out_padded(out, out_text(cell), cell->size,
				   column == &vec_last(&rows->columns) ? 0 : -column->width);
	}
	out_char(out, '\n');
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

	writer.graph.options = &rows->options->graph;
	writer.graph.splitter.profile = histogram->profile;
	writer.graph.splitter.from_callers = rows->options->graph.from_callers;
	writer.graph.total_period = histogram->totals.items->period;
	writer.graph.out = out;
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

	vec_extend(&rows->writers, crew_size(crew));
	plan_columns(rows);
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
