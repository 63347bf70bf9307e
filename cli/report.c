#include "report/report.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/browse.h"
#include "cli/commands.h"
#include "cli/folders.h"
#include "cli/notice.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "report/views/script/script.h"
#include "report/views/task_tree.h"

struct settings {
	struct report_options report;
	struct table_settings table;
	enum colour_when colour;
	enum interface interface;
	struct browser_options browsing;
	bool dump, no_pager, tasks, maps;
};

#define SETTINGS struct settings
#define DEFAULT_SORT "comm,dso,sym"

static void settings_destroy(struct settings *settings)
{
	strings_destroy(&settings->report.replay.inputs);
	vec_free(&settings->report.table.keys);
	table_settings_destroy(&settings->table);
}

OPTION_HANDLER(add_operand)
{
	vec_push(&settings->report.replay.inputs, xstrdup(value));
	return NULL;
}

OPTION_HANDLER(set_graph)
{
	TRY(graph_options_parse(&settings->table.options.graph, value ?: "graph"));
	settings->table.asks_for_graph = settings->table.options.graph.style != GRAPH_NONE;
	return NULL;
}

OPTION_HANDLER(invert_graph)
{
	return graph_options_parse(&settings->table.options.graph, "caller");
}

OPTION_HANDLER(set_quantum)
{
	if (!parse_duration(value, &settings->report.time_quantum_ns))
		return error_usage("--time-quantum takes a time such as 10ms, not '%s'", value);
	return NULL;
}

OPTION_HANDLER(set_weight)
{
	if (!equal(value, "samples") && !equal(value, "period"))
		return error_usage("--weight takes samples or period, not '%s'", value);
	settings->report.weight = equal(value, "period") ? WEIGHT_PERIOD : WEIGHT_SAMPLES;
	settings->report.has_weight = true;
	return NULL;
}

OPTION_HANDLER(set_socket)
{
	struct lens *lens = &settings->table.layout.lens;

	lens->has_socket = true;
	return parse_u64(value, &lens->socket)
		       ? NULL
		       : error_usage("--socket-filter takes a socket's number, not '%s'", value);
}

static const struct option options[] = {
	{0, "summary", NULL,
	 "the ledger, the coverage, the shares of names and whole stacks, and the verdict",
	 SETS(report.summary)},
	{0, "no-names", NULL,
	 "leave names and stacks out of the summary, which is then many times faster",
	 SETS(report.no_names)},
	{0, "interval", "MS", "the ledger over time, by CPU", NUMBER(report.interval_ms, MAX_MS)},
	{0, "max-lost", "PERCENT", "with the ledger, fail if more than this was lost",
	 PERCENT(report.gates.max_lost)},
	{0, "min-coverage", "PERCENT",
	 "with the ledger, fail if the samples stand for less than this",
	 PERCENT(report.gates.min_coverage)},
	{0, "json", NULL, "print the table, the ledger or the statistics as JSON",
	 SETS(report.json)},
	{'t', "field-separator", "TEXT", "put this between the columns",
	 TEXT(table.options.separator)},
	{'g', "call-graph", "{STYLE,THRESHOLD,ORDER,KEY,VALUE}",
	 "graph, fractal, flat, folded or none; 0.5; caller or callee; function, srcline or "
	 "address; percent, period or count",
	 CALLS(set_graph)},
	{'G', "inverted", NULL, "the same as -g caller", CALLS(invert_graph)},
	{'F', "", "LIST", NULL, TEXT(table.request.fields)},
	{'b', "branch-stack", NULL,
	 "count the branches that were sampled, by where they come from and go to",
	 BECOMES(table.layout.lens.mode, LENS_BRANCHES), .age = WITH_THE_ALIAS},
	{0, "mem-mode", NULL, "weigh accesses to memory by their latency, and show where they hit",
	 BECOMES(table.layout.lens.mode, LENS_MEMORY), .age = WITH_THE_ALIAS},
	{'p', "parent", "REGEX", "add a column of the innermost caller that fits",
	 TEXT(table.parent), .age = WITH_THE_ALIAS},
	{'x', "exclude-other", NULL, "only the samples that have such a caller",
	 SETS(table.layout.lens.needs_parent), .age = WITH_THE_ALIAS},
	{'U', "hide-unresolved", NULL, "leave out the samples and the frames that have no name",
	 SETS(table.layout.lens.hides_unresolved), .age = WITH_THE_ALIAS},
	{0, "symbol-filter", "TEXT", "only the functions whose names have this in them",
	 TEXT(report.replay.selection.symbol_part), .age = WITH_THE_ALIAS},
	{0, "socket-filter", "N", "only the samples of this socket", CALLS(set_socket),
	 .age = WITH_THE_ALIAS},
	{0, "show-cpu-utilization", NULL, "add columns for the kernel and for user space",
	 SETS(table.options.show_modes), .age = WITH_THE_ALIAS},
	{'T', "threads", NULL, "end with each thread's counts, of record -s",
	 SETS(report.thread_counts), .age = WITH_THE_ALIAS},
	{0, "tasks", NULL, "print the tree of the recorded tasks", SETS(tasks),
	 .age = WITH_THE_ALIAS},
	{0, "mmaps", NULL, "the same, with the maps of each process", SETS(maps),
	 .age = WITH_THE_ALIAS},
	{'I', "show-info", NULL, "--header, with the CPUs, the caches and the memory nodes",
	 SETS(report.full_header), .age = WITH_THE_ALIAS},
	{0, "ns", NULL, "show --sort time in nanoseconds", SETS(table.request.times_in_ns),
	 .age = WITH_THE_ALIAS},
	{0, "time-quantum", "TIME", "the step of --sort time (default: 100ms)", CALLS(set_quantum)},
	{0, "folded", NULL, "print folded stacks, for flame graph tools", SETS(report.folded)},
	{'e', "event", "NAME",
	 "the event of the folded stacks or the SVG, or that the page opens with (default: the "
	 "first, on all kinds of core)",
	 TEXT(report.event)},
	{0, "weight", "samples|period", "what the folded stacks add up (default: samples)",
	 CALLS(set_weight)},
	{0, "flamegraph", "FILE",
	 "write one HTML page with a flame graph, a table and a timeline; or the graph alone, if "
	 "FILE ends in .svg",
	 TEXT(report.flamegraph)},
	{0, "no-source", NULL, "leave the text of the hot source lines out of that page",
	 SETS(report.no_source), .age = WITH_THE_PAGE},
	{0, "source", NULL, NULL, CLEARS(report.no_source), .age = WITH_THE_PAGE},
	{0, "pprof", "FILE", "write the profile for pprof", TEXT(report.pprof)},
	{0, "stats", NULL, "count the records by type", SETS(report.stats)},
	{0, "header", NULL, "start with the recording's header", SETS(report.header)},
	{0, "header-only", NULL, "print only the header", SETS(report.header_only)},
	{'D', "dump-raw-trace", NULL, "the same as script -D", SETS(dump)},
	{0, "stdio", NULL, "print text, as into a pipe", BECOMES(interface, INTERFACE_TEXT),
	 .config = "!tui.*"},
	{0, "tui", NULL, "browse, as is the default on a terminal",
	 BECOMES(interface, INTERFACE_BROWSER)},
	{0, "stdio-color", "auto|always|never", "when to use colour; NO_COLOR is honoured",
	 CHOICE(colour, colour_when_names)},
	{0, "no-pager", NULL, "don't page on a terminal", SETS(no_pager), .config = "!pager.*"},
	/* What these ask of perf, we do anyway or have no need of. */
	{'m', "modules", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "skip-empty", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "disable-order", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "objdump", "PATH", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "addr2line", "PATH", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

static bool selects(const struct selection_options *chosen)
{
	return chosen->comms || chosen->pids || chosen->tids || chosen->dsos || chosen->symbols ||
	       chosen->cpus || chosen->time || chosen->symbol_part || chosen->switch_on ||
	       chosen->switch_off;
}

static struct sift_error *check_modes(struct report_options *report)
{
	bool exports = report->folded || report->flamegraph || report->pprof;
	const bool has_gates = report->gates.max_lost >= 0 || report->gates.min_coverage >= 0;

	if (exports && has_gates)
		return error_usage("--max-lost and --min-coverage go with the ledger, and not with "
				   "an export. Run report once for each");
	report->summary |= (report->interval_ms && !report->flamegraph) || has_gates;
	if (report->summary + report->stats + report->header_only + exports > 1)
		return error_usage(
			"give one of --summary, --stats and --header-only, or else the exports");
	if (report->json && (exports || report->header_only))
		return error_usage("--json is for the table, --summary and --stats");
	if ((report->summary || report->stats) && selects(&report->replay.selection))
		return error_usage("the ledger is of the whole recording, as nothing is known of "
				   "what was lost. "
				   "Use --filter, or --interval");
	if (report->no_names && !report->summary)
		return error_usage("--no-names is for --summary");
	if (report->event && !report->folded && !report->flamegraph)
		return error_usage("--event is for --folded and --flamegraph. The other views show "
				   "every event");
	if (report->has_weight && !report->folded)
		return error_usage("--weight is for --folded. The other views weigh periods");
	if (report->replay.wall.is_on && (report->stats || report->header_only || report->event))
		return error_usage(
			"--wall makes one profile of several events, so it doesn't go with "
			"--stats, --header-only or --event");
	if (report->replay.wall.is_on && !report->has_weight) {
		report->weight = WEIGHT_PERIOD;
		report->has_weight = true;
	}
	if (report->table.separator && !*report->table.separator)
		return error_usage("-t needs a separator");
	return NULL;
}

static struct sift_error *check_layout(const struct settings *settings)
{
	const struct report_options *report = &settings->report;
	const struct table_layout *layout = &settings->table.layout;
	const bool is_other_view = report->summary || report->stats || report->flamegraph ||
				   report->pprof || settings->dump || settings->tasks;

	if (!lens_is_clear(&layout->lens) &&
	    (is_other_view || (report->folded && layout->lens.mode)))
		return layout_check_spelling(layout)
			       ?: error_usage("branches, memory, parents, sockets, -U, "
					      "--ignore-callees and a tracepoint's fields are for "
					      "the table. The other views take --filter");
	if (report->json && (layout->is_hierarchy || report->thread_counts || settings->tasks))
		return error_usage(
			"--hierarchy, --threads and --tasks have no JSON. Leave out --json");
	if (settings->tasks && selects(&report->replay.selection))
		return error_usage("--tasks and --mmaps show every task, and take no selection");
	if (report->replay.wall.is_on &&
	    (report->table.show_modes || layout_has_figure(layout, TABLE_KERNEL) ||
	     layout_has_figure(layout, TABLE_USER)))
		return error_usage("a wait is time neither in the kernel nor in user space. With "
				   "--wall, sort by state");
	if (settings->tasks && (report->summary || report->stats || report->header_only ||
				report->folded || report->flamegraph || report->pprof))
		return error_usage(
			"--tasks and --mmaps are a view of their own. Run report once for each");
	if (settings->interface == INTERFACE_BROWSER && table_needs_text(&settings->table))
		return layout_check_spelling(layout)
			       ?: error_usage("the browser doesn't have all these columns and "
					      "keys. Leave out --tui");
	return NULL;
}

/* Is the table asked for, as text, as JSON or in the browser? */
static bool shows_table(const struct settings *settings)
{
	const struct report_options *report = &settings->report;

	return !(report->summary || report->interval_ms || report->gates.max_lost >= 0 ||
		 report->gates.min_coverage >= 0 || report->stats || report->header_only ||
		 report->folded || report->flamegraph || report->pprof || settings->dump ||
		 settings->tasks);
}

/* The report takes the keys, which it may parse anew. */
static struct sift_error *settle_table(struct settings *settings)
{
	struct table_settings *table = &settings->table;

	if (!shows_table(settings)) {
		table->request.default_sort = DEFAULT_SORT;
		if (table->request.fields || table->layout.is_hierarchy ||
		    table->layout.widths.count || table->options.show_modes ||
		    settings->report.thread_counts ||
		    (table->asks_for_graph && table->options.graph.key))
			notice("-F, -H, -w, -T, --show-cpu-utilization and the key of -g shape the "
			       "table, and do nothing in this view");
	}
	TRY(table_settle(table));
	settings->report.table = table->options;
	table->options.keys = (sort_key_vec){};
	return NULL;
}

static bool asks_for_text(const struct settings *settings)
{
	const struct report_options *report = &settings->report;

	return table_needs_text(&settings->table) || report->thread_counts || report->header ||
	       report->table.separator || settings->no_pager || settings->colour ||
	       report->table.graph.style == GRAPH_FLAT ||
	       report->table.graph.style == GRAPH_FOLDED ||
	       inputs_have_pipe(&report->replay.inputs);
}

static struct sift_error *browse(struct settings *settings)
{
	struct report_options *report = &settings->report;
	struct profile_plan least = tables_need(&report->table);
	struct browser_options browsing = settings->browsing;

	browsing.listing.no_inlines = report->replay.no_inlines;
	browsing.style.has_full_paths = report->replay.symbols.style.has_full_paths;
	least.time_quantum_ns = report->time_quantum_ns
					?: least.details & DETAIL_TIME ? DEFAULT_QUANTUM_NS
								       : 0;
	shorten_names_by_default(&report->replay);
	TRY(query_from_table(&browsing.query, &report->table));
	return browse_recordings(&browsing, &report->replay, least);
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.report = {.replay.max_stack = DEFAULT_MAX_STACK, .gates = {-1, -1}},
		.table = TABLE_SETTINGS(DEFAULT_SORT),
	};
	struct report_options *report = &settings.report;
	scoped(terminal) struct terminal terminal = {};
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	settings.tasks |= settings.maps;
	TRY(settle_table(&settings));
	report->layout = &settings.table.layout;
	report->layout_request = &settings.table.request;
	report->header |= report->full_header;
	report->table.as_json = report->json;
	report->asks_for_graph = settings.table.asks_for_graph;
	TRY(wall_settle(&report->replay, &report->table.keys, &report->layout->lens));
	TRY(check_modes(report));
	TRY(check_layout(&settings));
	TRY(settle_inputs(&report->replay, true, NULL));
	TRY(check_export_path("--flamegraph", report->flamegraph, &report->replay.inputs));
	TRY(check_export_path("--pprof", report->pprof, &report->replay.inputs));
	if (!shows_table(&settings) || report->json)
		settings.interface = INTERFACE_TEXT;
	TRY(interface_settle(&settings.interface, asks_for_text(&settings)));
	if (settings.interface == INTERFACE_BROWSER)
		return browse(&settings);
	report->time_quantum_ns = report->time_quantum_ns ?: DEFAULT_QUANTUM_NS;
	workshop_open(&workshop, &report->replay);
	progress_line_attach(&progress, &report->replay, settings.dump);
	terminal_open(&terminal, settings.colour,
		      !settings.no_pager && !report->flamegraph && !report->pprof);
	if (settings.dump)
		return terminal_finish(
			&terminal,
			script_run(&(struct script_options){report->replay, .dump = true},
				   &workshop, &terminal.out));
	if (settings.tasks)
		return terminal_finish(&terminal, task_tree_run(&report->replay, settings.maps,
								&workshop, &terminal.out));
	return terminal_finish(&terminal, report_run(report, &workshop, &terminal.out));
}

const struct command report_command = {
	.name = "report",
	.summary = "show where the samples of a recording fell, and whether to trust them",
	.operands = "[FILE|FOLDER...]",
	.description = "Shows the overhead table of a recording, its ledger, or an export. On a "
		       "terminal the table is a browser, in which ? lists the keys. "
		       "Several recordings, or a folder of them, are merged "
		       "into one profile, on one timeline. Notes on stderr give the verdict's "
		       "warnings, and tell of "
		       "binaries "
		       "whose names are missing.",
	.groups = {{options, 0},
		   {table_option_table, offsetof(struct settings, table)},
		   {switch_option_table, offsetof(struct settings, report.replay)},
		   {annotation_option_table, offsetof(struct settings, browsing)},
		   {wall_option_table, offsetof(struct settings, report.replay)},
		   {input_option_table, offsetof(struct settings, report.replay)},
		   {selection_option_table, offsetof(struct settings, report.replay)}},
	.examples = {{"Was anything lost, and when?", "perfsift report --summary --interval 100"},
		     {"The hottest functions", "perfsift report --no-children -g none --sort sym"},
		     {"Leave the C library out", "perfsift report --filter 'dso != libc.so.6'"},
		     {"Why was it slow, and who did it wait for?",
		      "perfsift record --off-cpu -o waits.data -- sleep 0.1 && perfsift report "
		      "--wakers waits.data"},
		     {"A flame graph", "perfsift report --flamegraph profile.html"}},
	.lacks = {{" --itrace ", NO_HARDWARE_TRACES},
		  {" --stitch-lbr ", NO_STITCHING},
		  {" --branch-history --total-cycles ", NO_BLOCKS},
		  {" --gtk --samples ", "the browser is on the terminal, --flamegraph writes a "
					"page, and script prints the samples"},
		  {" --show-ref-call-graph ", "each event shows its own call chains"},
		  {" --pretty ", "-T has one layout"}},
	.run = run,
	.take_operand = add_operand,
};
