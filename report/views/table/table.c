#include <inttypes.h>

#include "base/cleanup.h"
#include "base/sort.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/views/summary.h"
#include "report/views/table/rows.h"

struct histogram_plan tables_plan(const struct table_options *options)
{
	struct histogram_plan plan = {
		.children = options->children,
		.relative = options->relative,
		.splits_modes =
			options->show_modes ||
			(options->layout && (layout_has_figure(options->layout, TABLE_KERNEL) ||
					     layout_has_figure(options->layout, TABLE_USER))),
		.hidden = options->hidden,
		.max_rows = options->max_rows,
		.percent_limit = options->percent_limit,
		.has_graphs = !options->as_json && options->graph.style != GRAPH_NONE,
		.from_callers = options->graph.from_callers,
		.graph_percent = options->graph.style == GRAPH_FRACTAL
					 ? 0
					 : options->graph.threshold_percent};

	vec_each(key, &options->keys) {
		plan.details |= (*key)->details;
		plan.aspects |= (*key)->aspects;
	}
	return plan;
}

struct profile_plan tables_need(const struct table_options *options)
{
	const struct histogram_plan histogram = tables_plan(options);
	const enum graph_key frames = histogram.has_graphs ? options->graph.key : GRAPH_BY_FUNCTION;
	const bool by_line =
		histogram.aspects & (ASPECT_LINE | ASPECT_FILE) || frames != GRAPH_BY_FUNCTION;
	const bool shows_addresses =
		histogram.has_graphs || histogram.aspects & (ASPECT_FUNCTION | ASPECT_LINE);

	return (struct profile_plan){
		.grain = by_line ? GRAIN_LINE : GRAIN_FUNCTION,
		.lens = options->layout && !lens_is_clear(&options->layout->lens)
				? &options->layout->lens
				: NULL,
		.instructions =
			frames == GRAPH_BY_ADDRESS ? INSTRUCTIONS_ALL
			: histogram.aspects & ASPECT_INSTRUCTION
				? histogram.children ? INSTRUCTIONS_ALL : INSTRUCTIONS_SAMPLED
				: INSTRUCTIONS_NONE,
		.nameless = shows_addresses ? NAMELESS_APART : NAMELESS_TOGETHER,
		.details = histogram.details |
			   (histogram.details & (DETAIL_PID | DETAIL_TID) ? DETAIL_COMM : 0) |
			   (histogram.children || histogram.has_graphs ? DETAIL_STACKS : 0)};
}

static void print_title(const struct histogram *histogram, const struct table_options *options,
			struct out *out)
{
	const bool of_memory = options->layout && options->layout->lens.mode == LENS_MEMORY;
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
	out_printf(out, "%s'\n# %s: %" PRIu64 "\n", is_group && group ? " }" : "",
		   of_memory ? "Total weight " : "Event count (approx.)", sum.period);
	for (size_t i = 0; of_memory && i < options->keys.count; i++)
		out_printf(out, "%s%s%s",
			   i ? "," : "# Sort order   : ", options->keys.items[i]->name,
			   i + 1 < options->keys.count ? "" : "\n");
	vec_each(event, &histogram->columns) {
		out_printf(out, "# Ledger%s%s: ", is_group ? " of " : "",
			   is_group ? events[*event].name->text : "");
		balance_print(out, &events[*event].balance);
		out_char(out, '\n');
	}
	out_str(out, "#\n");
}

static void print_table(struct rows *rows, struct out *out)
{
	if (!rows->reading->quiet)
		print_title(rows->histogram, rows->options, out);
	(rows->options->layout && rows->options->layout->is_hierarchy ? hierarchy_print
								      : rows_print)(rows, out);
	out_str(out, rows->reading->quiet ? "\n" : "\n\n");
}

static void print_json(const struct histogram *histogram, const sort_key_vec *keys,
		       struct json *json)
{
	const struct profile_event *event =
		&histogram->profile->events.items[histogram->columns.items[0]];
	const uint64_t total = histogram->totals.items->period;

	json_object(json, NULL);
	json_string(json, "name", event->name->raw);
	json_u64(json, "samples", event->total.samples);
	json_u64_or_null(json, "filtered", event->balance.has_filtered, event->balance.filtered);
	json_u64_or_null(json, "lost", event->balance.has_lost, event->balance.lost);
	json_u64(json, "period", event->total.period);
	json_array(json, "entries");
	vec_each(row, &histogram->rows) {
		const struct figures *figures = entry_figures(histogram, *row, 0);

		json_object(json, NULL);
		json_percent(json, "overhead", percent_of(figures->self.period, total));
		if (histogram->plan.children)
			json_percent(json, "children", percent_of(figures->with_children, total));
		if (histogram->plan.splits_modes) {
			json_percent(json, "overhead_sys", percent_of(figures->in_kernel, total));
			json_percent(json, "overhead_us",
				     percent_of(figures->self.period - figures->in_kernel, total));
		}
		json_u64(json, "samples", figures->self.samples);
		json_u64(json, "period", figures->self.period);
		vec_each(key, keys)
			sort_key_print_json(*key, json, entry_value(histogram, *row));
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void print_preamble(const struct rows *rows, struct recordings recordings, struct out *out)
{
	const struct profile *profile = rows->histogram->profile;
	uint64_t lost = profile->lost_unattributed;

	vec_each(key, &rows->options->keys)
		if (rows_constant(rows, *key))
			out_printf(out, "# %s: %s\n",
				   (*key)->alias[0] == 's' ? (*key)->alias : (*key)->name,
				   rows_constant(rows, *key));
	vec_each(event, &profile->events)
		lost += event->is_dummy ? 0 : event->balance.lost;
	out_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", lost);
	summary_print_verdicts(recordings, "# ", out);
	out_str(out, "#\n");
}

static void open_json(const struct profile *profile, struct recordings recordings,
		      struct json *json)
{
	bool is_complete = true;

	vec_each(recording, &recordings)
		is_complete &= (*recording)->is_complete;
	json_object(json, NULL);
	json_bool(json, "complete", is_complete);
	json_u64(json, "lost_unattributed", profile->lost_unattributed);
	summary_print_verdicts_json(recordings, json);
	json_array(json, "events");
}

static bool had_samples(const struct profile *profile, const u32_vec *columns)
{
	vec_each(column, columns) {
		const struct profile_event *event = &profile->events.items[*column];

		if (event->total.samples || event->balance.filtered || event->balance.lost)
			return true;
	}
	return false;
}

void table_list_make(struct table_list *list, const struct profile *profile,
		     const struct table_options *options)
{
	scoped(memory) struct keyed *columns = xcalloc(2 * profile->events.count, sizeof(*columns));
	bool has_groups = false;
	size_t count = 0;

	vec_each(event, &profile->events)
		has_groups |= event->leader != event - profile->events.items;
	for (uint32_t i = 0; i < profile->events.count; i++) {
		const struct profile_event *event = &profile->events.items[i];
		const uint32_t leader = options->as_json || options->no_group ? i
					: options->group && !has_groups	      ? 0
									      : event->leader;

		if (!event->is_dummy || event->total.samples)
			columns[count++] = (struct keyed){leader, i};
	}
	keyed_sort(columns, columns + count, count);
	for (size_t i = 0; i < count; i++) {
		if (!i || columns[i].key != columns[i - 1].key)
			vec_push(&list->all, (u32_vec){});
		vec_push(&vec_last(&list->all), columns[i].index);
	}
}

void table_list_destroy(struct table_list *list)
{
	vec_each(columns, &list->all)
		vec_free(columns);
	vec_free(&list->all);
}

void tables_print(const struct profile *profile, struct recordings recordings,
		  const struct table_options *options, const struct replay_options *reading,
		  struct out *out)
{
	struct histogram_plan plan = tables_plan(options);
	scoped(histogram) struct histogram histogram = {};
	scoped(rows) struct rows rows = {options, reading, &histogram};
	scoped(table_list) struct table_list tables = {};
	struct json json = {out, false};
	bool any_stacks = false;

	vec_each(event, &profile->events)
		any_stacks |= event->has_stacks;
	plan.children &= any_stacks;
	/* A hierarchy holds its sums against that, for which it needs all the rows. */
	if (options->layout && options->layout->is_hierarchy) {
		plan.percent_limit = 0;
		plan.max_rows = 0;
	}
	plan.selection = &recordings.items[0]->selection;
	histogram_open(&histogram, profile, &plan);
	if (options->as_json)
		open_json(profile, recordings, &json);
	else if (!reading->quiet)
		print_preamble(&rows, recordings, out);
	table_list_make(&tables, profile, options);
	vec_each(columns, &tables.all) {
		if (!had_samples(profile, columns))
			continue;
		histogram.columns.count = 0;
		vec_append(&histogram.columns, columns);
		histogram_fill(&histogram);
		if (options->layout)
			rows_order(&histogram, options->layout);
		if (options->as_json)
			print_json(&histogram, &options->keys, &json);
		else
			print_table(&rows, out);
	}
	if (options->as_json) {
		json_end_array(&json);
		json_end_object(&json);
		json_end_line(&json);
	}
}
