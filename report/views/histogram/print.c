/* The tables, in perf's layout or as JSON. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/views/histogram/histogram.h"
#include "report/views/summary.h"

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

struct printer {
	const struct histogram *histogram;
	struct out *out;
	VEC(struct column) columns;
	struct out cell;
};

static void printer_destroy(struct printer *printer)
{
	vec_free(&printer->columns);
	out_destroy(&printer->cell);
}

static struct key_value value_of(const struct histogram *histogram, const struct entry *entry)
{
	return (struct key_value){&histogram->profile->tasks.items[entry->task],
				  &histogram->profile->places.items[entry->place]};
}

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

static bool all_keys_are_chosen(const struct selection_options *selection, const sort_key_vec *keys)
{
	vec_each(key, keys)
		if (!only_choice(selection, *key))
			return false;
	return true;
}

static void add_figure(struct printer *printer, const char *heading, enum figure figure, int width)
{
	vec_push(&printer->columns,
		 (struct column){heading, width * (int)printer->histogram->columns.count, figure,
				 NULL});
}

static void plan_columns(struct printer *printer, const struct selection_options *selection)
{
	const struct histogram *histogram = printer->histogram;
	const struct histogram_options *options = histogram->options;

	if (histogram->children)
		add_figure(printer, "Children", FIGURE_CHILDREN, 8);
	add_figure(printer, histogram->children ? "Self" : "Overhead", FIGURE_SELF, 8);
	if (options->show_samples)
		add_figure(printer, "Samples", FIGURE_SAMPLES, 12);
	if (options->show_period)
		add_figure(printer, "Period", FIGURE_PERIOD, 12);
	vec_each(key, &options->keys) {
		struct column column = {(*key)->heading, (int)strlen((*key)->heading), .key = *key};

		if (only_choice(selection, *key) && !all_keys_are_chosen(selection, &options->keys))
			continue;
		vec_each(entry, &histogram->entries) {
			struct key_value value = value_of(histogram, entry);
			bool is_symbol = (*key)->aspects & ASPECT_FUNCTION;

			printer->cell.size = 0;
			(*key)->print(&printer->cell, value);
			if (is_symbol && value.place->is_inlined)
				printer->cell.size -= strlen(" (inlined)");
			column.width = MAX(column.width, (int)printer->cell.size);
		}
		vec_push(&printer->columns, column);
	}
}

/* One symbol of a JIT or a template can be thousands of characters long. */
static int heading_width(const struct printer *printer, const struct column *column)
{
	const int most_in_last_column = 60;

	return column == &vec_last(&printer->columns) ? MIN(column->width, most_in_last_column)
						      : column->width;
}

static void print_headings(const struct printer *printer)
{
	const char *separator = printer->histogram->options->separator;
	struct out *out = printer->out;

	vec_each(column, &printer->columns) {
		out_str(out, column == printer->columns.items ? "# " : separator ?: "  ");
		out_padded(out, column->heading, strlen(column->heading),
			   column->key ? -heading_width(printer, column) : column->width);
	}
	out_char(out, '\n');
	if (separator)
		return;
	vec_each(column, &printer->columns) {
		out_str(out, column == printer->columns.items ? "# " : "  ");
		out_repeat(out, '.', heading_width(printer, column));
	}
	out_str(out, "\n#\n");
}

static void print_figures(const struct printer *printer, const struct entry *entry,
			  enum figure figure, struct out *out)
{
	const struct histogram *histogram = printer->histogram;
	bool aligned = !histogram->options->separator;

	for (size_t i = 0; i < histogram->columns.count; i++) {
		const struct tally *tally =
			entry_self(histogram, entry, i) + (figure == FIGURE_CHILDREN);

		out_char(out, ' ');
		if (figure <= FIGURE_SELF)
			print_percent(out, percent_of(tally->period, histogram->totals[i].period),
				      aligned ? 6 : 0);
		else
			out_u64(out, figure == FIGURE_SAMPLES ? tally->samples : tally->period,
				aligned ? 11 : 0);
	}
}

/* A separator within a name becomes a dot, so that the line still splits into its columns. */
static void hide_separator(struct out *cell, const char *separator)
{
	for (size_t i = 0; separator && i < cell->size; i++)
		if (cell->data[i] == *separator)
			cell->data[i] = '.';
}

static void print_row(struct printer *printer, const struct entry *entry)
{
	const char *separator = printer->histogram->options->separator;
	struct out *out = printer->out, *cell = &printer->cell;

	vec_each(column, &printer->columns) {
		out_str(out, !separator ? "  " : column == printer->columns.items ? "" : separator);
		cell->size = 0;
		if (column->key) {
			column->key->print(cell, value_of(printer->histogram, entry));
			hide_separator(cell, separator);
		} else {
			print_figures(printer, entry, column->figure, separator ? cell : out);
		}
		if (column->key || separator)
			out_padded(out, out_text(cell), cell->size,
				   column == &vec_last(&printer->columns) ? 0 : -column->width);
	}
	out_char(out, '\n');
}

static void print_title(const struct histogram *histogram, struct out *out)
{
	const struct profile_event *events = histogram->profile->events.items;
	const struct name *group = events[histogram->columns.items[0]].group_name;
	bool is_group = histogram->columns.count > 1;
	const char *unit = " KMG";
	struct tally sum = {};

	vec_each(event, &histogram->columns) {
		sum.samples += events[*event].total.samples;
		sum.period += events[*event].total.period;
	}
	for (; sum.samples > 1000 && unit[1]; unit++)
		sum.samples /= 1000;
	out_printf(out, "# Samples: %" PRIu64 "%c of event%s '", sum.samples, *unit,
		   is_group ? "s" : "");
	if (is_group && group)
		out_printf(out, "%s { ",
			   equal(group->raw, "{anon_group}") ? "anon group" : group->text);
	vec_each(event, &histogram->columns)
		out_printf(out, "%s%s", event == histogram->columns.items ? "" : ", ",
			   events[*event].name->text);
	out_printf(out, "%s'\n# Event count (approx.): %" PRIu64 "\n",
		   is_group && group ? " }" : "", sum.period);
	vec_each(event, &histogram->columns) {
		out_printf(out, "# Ledger%s%s: ", is_group ? " of " : "",
			   is_group ? events[*event].name->text : "");
		balance_print(out, &events[*event].balance);
		out_char(out, '\n');
	}
	out_str(out, "#\n");
}

/* In the order of the rows, their entries and places are all over memory. */
static void fetch_rows_ahead(const struct histogram *histogram, size_t row)
{
	const size_t gap = 4;

	if (row + 2 * gap >= histogram->rows.count)
		return;
	__builtin_prefetch(histogram->rows.items[row + 2 * gap]);
	__builtin_prefetch(entry_self(histogram, histogram->rows.items[row + gap], 0));
	__builtin_prefetch(value_of(histogram, histogram->rows.items[row + gap]).place);
}

static void print_table(const struct histogram *histogram, const struct session_options *session,
			struct out *out)
{
	scoped(printer) struct printer printer = {.histogram = histogram, .out = out};
	scoped(graph) struct graph graph = {&histogram->options->graph, histogram->profile, out,
					    histogram->totals->period, NULL};

	plan_columns(&printer, &session->selection);
	if (!session->quiet) {
		print_title(histogram, out);
		print_headings(&printer);
	}
	vec_each(row, &histogram->rows) {
		fetch_rows_ahead(histogram, (size_t)(row - histogram->rows.items));
		print_row(&printer, *row);
		graph_print(&graph, &(*row)->chains);
	}
	out_str(out, session->quiet ? "\n" : "\n\n");
}

static void print_json(const struct histogram *histogram, struct json *json)
{
	const struct profile_event *event =
		&histogram->profile->events.items[histogram->columns.items[0]];

	json_object(json, NULL);
	json_string(json, "name", event->name->raw);
	json_u64(json, "samples", event->total.samples);
	json_u64_or_null(json, "filtered", event->balance.has_filtered, event->balance.filtered);
	json_u64_or_null(json, "lost", event->balance.has_lost, event->balance.lost);
	json_u64(json, "period", event->total.period);
	json_array(json, "entries");
	vec_each(row, &histogram->rows) {
		const struct tally *self = entry_self(histogram, *row, 0);

		json_object(json, NULL);
		json_percent(json, "overhead", percent_of(self->period, histogram->totals->period));
		if (histogram->children)
			json_percent(json, "children",
				     percent_of(self[1].period, histogram->totals->period));
		json_u64(json, "samples", self->samples);
		json_u64(json, "period", self->period);
		vec_each(key, &histogram->options->keys)
			(*key)->json(json, value_of(histogram, *row));
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void print_preamble(const struct profile *profile, const struct session_options *session,
			   const struct histogram_options *options, struct out *out)
{
	uint64_t lost = profile->lost_unattributed;

	vec_each(key, &options->keys) {
		const char *choice = only_choice(&session->selection, *key);

		if (choice && !all_keys_are_chosen(&session->selection, &options->keys))
			out_printf(out, "# %s: %s\n",
				   (*key)->alias[0] == 's' ? (*key)->alias : (*key)->name, choice);
	}
	vec_each(event, &profile->events)
		lost += event->is_dummy ? 0 : event->balance.lost;
	out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", lost);
}

/* The events that share a table with the one at `first`; none if it is in an earlier one's. */
static void choose_columns(struct histogram *histogram, uint32_t first, bool apart)
{
	const struct profile *profile = histogram->profile;
	bool has_groups = false, has_samples = false;

	vec_each(event, &profile->events)
		has_groups |= event->leader != event - profile->events.items;
	for (uint32_t i = first; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		uint32_t leader = apart					     ? i
				  : histogram->options->group && !has_groups ? 0
									     : event->leader;

		if (leader == first && !(event->is_dummy && !event->total.samples)) {
			vec_push(&histogram->columns, i);
			has_samples |= event->total.samples || event->balance.filtered ||
				       event->balance.lost;
		}
	}
	if (!has_samples)
		histogram->columns.count = 0;
}

void histogram_print(struct profile *profile, const struct sessions *sessions,
		     const struct histogram_options *options, bool as_json, struct out *out)
{
	struct json json = {out, false};
	bool any_stacks = false;

	vec_each(event, &profile->events)
		any_stacks |= event->has_stacks;
	if (as_json) {
		json_object(&json, NULL);
		json_bool(&json, "complete", succeeded(sessions_damage(sessions)));
		json_u64(&json, "lost_unattributed", profile->lost_unattributed);
		summary_print_verdicts_json(sessions, &json);
		json_array(&json, "events");
	} else if (!sessions->options->quiet) {
		print_preamble(profile, sessions->options, options, out);
		summary_print_verdicts(sessions, "# ", out);
		out_str(out, "#\n");
	}
	for (uint32_t first = 0; first < profile->events.count; first++) {
		scoped(histogram) struct histogram histogram = {
			.options = options,
			.profile = profile,
			.selection = &sessions->all.items[0]->selection,
			.children = options->children && any_stacks,
			.has_graph = !as_json && options->graph.style != GRAPH_NONE &&
				     profile->events.items[first].has_stacks,
		};

		choose_columns(&histogram, first, as_json || options->no_group);
		if (!histogram.columns.count)
			continue;
		histogram_build(&histogram);
		if (as_json)
			print_json(&histogram, &json);
		else
			print_table(&histogram, sessions->options, out);
	}
	if (as_json) {
		json_end_array(&json);
		json_end_object(&json);
		json_end_line(&json);
	}
}
