/* The options of the table, which report and top have. */
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"

#define SETTINGS struct table_settings

const char *const percentage_names[] = {"absolute", "relative", NULL};

OPTION_HANDLER(set_widths)
{
	scoped(strings) string_vec words = {};
	uint64_t width;

	split(value, ",", &words);
	settings->layout.widths.count = 0;
	vec_each(word, &words) {
		if (!parse_u64(*word, &width) || width > UINT16_MAX)
			return error_usage(
				"-w takes the widths of the columns, such as 8,0,20, not '%s'",
				value);
		vec_push(&settings->layout.widths, (uint32_t)width);
	}
	return NULL;
}

OPTION_HANDLER(configure_graph)
{
	return graph_options_parse(&settings->options.graph, value);
}

OPTION_HANDLER(configure_sort)
{
	TRY(layout_check_keys(value));
	settings->request.default_sort = value;
	return NULL;
}

OPTION_HANDLER(set_group)
{
	settings->options.group = true;
	settings->options.no_group = false;
	return NULL;
}

const struct option table_option_table[] = {
	{'s', "sort", "KEYS",
	 "rows by comm, pid, tid, tgid, dso, sym, symoff, cpu, cgroup, time, srcline, srcfile; "
	 "with --wall, by state, waker. As text, also by socket, parent, trace, a tracepoint's "
	 "[EVENT.]FIELD, and the keys of branches and memory. A leading + adds to the default",
	 TEXT(request.sort)},
	{0, "", "KEYS", NULL, CALLS(configure_sort), .config = "*.sort_order"},
	{0, "fields", "LIST",
	 "(in report, also -F) the columns, and the order of the rows: keys, overhead, "
	 "overhead_children, overhead_sys, overhead_us, sample and period",
	 TEXT(request.fields), .age = WITH_THE_ALIAS},
	{'H', "hierarchy", NULL, "gather the rows key by key; keys in {braces} stay together",
	 SETS(layout.is_hierarchy), .age = WITH_THE_ALIAS},
	{'w', "column-widths", "LIST", "cut or pad the columns to these widths; 0 leaves one alone",
	 CALLS(set_widths), .age = WITH_THE_ALIAS},
	{0, "ignore-callees", "REGEX", "count what these functions call as their own",
	 TEXT(last_callee), .age = WITH_THE_ALIAS},
	{0, "raw-trace", NULL, "show a tracepoint's fields as plain values",
	 SETS(request.raw_trace), .age = WITH_THE_ALIAS},
	{0, "group-sort-idx", "N", "rank a group's rows by its event of this number, from 0",
	 NUMBER(layout.ranking_event, UINT32_MAX), .age = WITH_THE_ALIAS},
	{0, "", "STYLE", NULL, CALLS(configure_graph), .config = "call-graph.print-type"},
	{0, "", "ORDER", NULL, CALLS(configure_graph), .config = "call-graph.order"},
	{0, "", "KEY", NULL, CALLS(configure_graph), .config = "call-graph.sort-key"},
	{0, "", "VALUE", NULL, CALLS(configure_graph), .config = "call-graph.value"},
	{0, "", "PERCENT", NULL, PERCENT(options.graph.threshold_percent),
	 .config = "call-graph.threshold"},
	{0, "", "N", NULL, NUMBER(options.graph.most_branches, UINT32_MAX),
	 .config = "call-graph.print-limit"},
	{'n', "show-nr-samples", NULL, "add a column of samples", SETS(options.show_samples)},
	{0, "show-total-period", NULL, "add a column of periods", SETS(options.show_period)},
	{0, "percent-limit", "PERCENT", "leave out the rows below this",
	 PERCENT(options.percent_limit), .config = "*.percent-limit"},
	{0, "percentage", "absolute|relative",
	 "of all samples, or of the chosen binaries and functions",
	 CHOICE(percentage, percentage_names), .config = "hist.percentage"},
	{0, "no-children", NULL, "don't add what functions call to their own share",
	 CLEARS(options.children), .config = "!*.children"},
	{0, "group", NULL, "show the events side by side", CALLS(set_group)},
	{0, "no-group", NULL, "show the events of a group apart", SETS(options.no_group),
	 .config = "!*.group"},
	{},
};

struct sift_error *table_settle(struct table_settings *settings)
{
	struct table_options *table = &settings->options;
	struct table_layout *layout = &settings->layout;

	settings->request.shows_parent = settings->parent != NULL;
	if (settings->parent)
		TRY(lens_compile(&layout->lens.parent, settings->parent, "-p"));
	if (settings->last_callee)
		TRY(lens_compile(&layout->lens.last_callee, settings->last_callee,
				 "--ignore-callees"));
	TRY(layout_parse(layout, &table->keys, &settings->request, NULL));
	if (layout->is_hierarchy && layout->is_strict)
		return error_usage("--hierarchy has columns of its own. Leave out --fields, or add "
				   "to them with a +");
	table->layout = layout;
	table->relative = settings->percentage;
	/* As in perf, these leave no room for what a function calls. */
	if (layout->is_hierarchy || layout->lens.mode ||
	    (layout->is_strict && !layout_has_figure(layout, TABLE_CHILDREN)))
		table->children = false;
	if (layout->lens.mode == LENS_BRANCHES)
		table->graph.style = GRAPH_NONE;
	if (!table->graph.has_order)
		table->graph.from_callers = table->children;
	if (table->percent_limit > 0 && !settings->asks_for_graph)
		table->graph.threshold_percent = table->percent_limit;
	return NULL;
}

bool table_needs_text(const struct table_settings *settings)
{
	return !layout_is_plain(&settings->layout) || settings->options.show_modes ||
	       settings->options.graph.key;
}

void table_settings_destroy(struct table_settings *settings)
{
	vec_free(&settings->options.keys);
	layout_destroy(&settings->layout);
}
