/* The options of the table, which report and top have. */
#include "cli/commands.h"

#define SETTINGS struct table_settings

const char *const percentage_names[] = {"absolute", "relative", NULL};

const struct option table_option_table[] = {
	{'s', "sort", "KEYS",
	 "rows by comm, pid, tid, tgid, dso, sym, symoff, cpu, cgroup, time, srcline, srcfile; "
	 "with --wall, by state, waker",
	 TEXT(sort)},
	{'n', "show-nr-samples", NULL, "add a column of samples", SETS(options.show_samples)},
	{0, "show-total-period", NULL, "add a column of periods", SETS(options.show_period)},
	{0, "percent-limit", "PERCENT", "leave out the rows below this",
	 PERCENT(options.percent_limit)},
	{0, "percentage", "absolute|relative",
	 "of all samples, or of the chosen binaries and functions",
	 CHOICE(percentage, percentage_names)},
	{0, "no-children", NULL, "don't add what functions call to their own share",
	 CLEARS(options.children)},
	{0, "group", NULL, "show the events side by side", SETS(options.group)},
	{0, "no-group", NULL, "show the events of a group apart", SETS(options.no_group)},
	{},
};

struct sift_error *table_settle(struct table_settings *settings)
{
	struct table_options *table = &settings->options;

	table->relative = settings->percentage;
	if (!table->graph.has_order)
		table->graph.from_callers = table->children;
	if (table->percent_limit > 0 && !settings->asks_for_graph)
		table->graph.threshold_percent = table->percent_limit;
	return sort_keys_parse(&table->keys, settings->sort);
}
