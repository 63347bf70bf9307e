#include "record/stat/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/folders.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "format/destination.h"
#include "record/events/pmu.h"
#include "record/stat/topdown.h"

struct settings {
	struct stat_options stat;
	size_t last_events; /* where those of the last -e start */
	const char *output, *input, *each_cgroup, *shared_events, *core_kind;
	uint64_t log_fd, detail, topdown_level;
	bool append, shared, no_events, all_user, all_kernel, topdown;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	event_specs_destroy(&settings->stat.events);
	vec_free(&settings->stat.program_ids);
}

OPTION_HANDLER(add_events)
{
	settings->last_events = settings->stat.events.count;
	TRY(event_specs_parse(&settings->stat.events, value));
	vec_each(spec, &settings->stat.events)
		if (spec->made)
			return error_usage(
				"no counter is behind '%s'. Use 'perfsift record --off-cpu'",
				spec->name);
	return NULL;
}

OPTION_HANDLER(add_filter)
{
	return event_specs_add_filter(&settings->stat.events, settings->last_events, value);
}

OPTION_HANDLER(add_programs)
{
	if (!parse_ranges(value, INT32_MAX, &settings->stat.program_ids))
		return error_usage(
			"-b takes the ids of BPF programs, not '%s'. 'bpftool prog' lists them",
			value);
	return NULL;
}

OPTION_HANDLER(add_detail)
{
	settings->detail++;
	return NULL;
}

OPTION_HANDLER(set_cache_level)
{
	settings->stat.aggregation = AGGREGATE_CACHE;
	if (value && (!strchr("Ll", *value) || !*value ||
		      !parse_u64(value + 1, &settings->stat.cache_level)))
		return error_usage("--per-cache takes a level such as L2, not '%s'", value);
	return NULL;
}

/* How the counts are shown, which is all that stat report takes besides its input. */
static const struct option layout_options[] = {
	{'A', "no-aggr", NULL, "show each CPU", BECOMES(stat.aggregation, AGGREGATE_CPU)},
	{0, "per-thread", NULL, "show each thread, with what it starts",
	 BECOMES(stat.aggregation, AGGREGATE_THREAD), .age = WITH_THE_ALIAS},
	{0, "per-core", NULL, "show each core", BECOMES(stat.aggregation, AGGREGATE_CORE),
	 .age = WITH_THE_ALIAS},
	{0, "per-cluster", NULL, "show each cluster of cores",
	 BECOMES(stat.aggregation, AGGREGATE_CLUSTER), .age = WITH_THE_ALIAS},
	{0, "per-cache", "[LEVEL]", "show each cache of this level, such as L2 (default: the last)",
	 CALLS(set_cache_level), .age = WITH_THE_ALIAS},
	{0, "per-die", NULL, "show each die", BECOMES(stat.aggregation, AGGREGATE_DIE),
	 .age = WITH_THE_ALIAS},
	{0, "per-socket", NULL, "show each socket", BECOMES(stat.aggregation, AGGREGATE_SOCKET),
	 .age = WITH_THE_ALIAS},
	{0, "per-node", NULL, "show each memory node", BECOMES(stat.aggregation, AGGREGATE_NODE),
	 .age = WITH_THE_ALIAS},
	{0, "metric-only", NULL, "show only the ratios, on one line", SETS(stat.metrics_only),
	 .age = WITH_THE_ALIAS},
	{'B', "big-num", NULL, "group digits as the locale does (the default)",
	 CLEARS(stat.no_big_numbers), .config = "stat.big-num"},
	{'x', "field-separator", "SEP", "print columns with this between them",
	 TEXT(stat.separator)},
	{'j', "json-output", NULL, "print a JSON object for each count", SETS(stat.json)},
	{'o', "output", "FILE",
	 "print to this file (default: stderr); after 'record', the recording (default: perf.data)",
	 TEXT(output)},
	{},
};

static const struct option report_options[] = {
	{'i', "input", "FILE", NULL, TEXT(input)},
	{},
};

static const struct command stat_report_command = {
	.name = "stat report",
	.groups = {{report_options, 0}, {layout_options, 0}},
};

static const struct option options[] = {
	{'e', "event", "LIST", "events to count; see 'perfsift list'", CALLS(add_events)},
	{0, "filter", "EXPR", "count only these hits of the tracepoints of the last -e",
	 CALLS(add_filter)},
	{'d', "detailed", NULL, "add cache events; twice or three times, more of them",
	 CALLS(add_detail)},
	{'n', "null", NULL, "count nothing, and only time the command", SETS(no_events)},
	{0, "all-user", NULL, "count only user space", SETS(all_user)},
	{0, "all-kernel", NULL, "count only the kernel", SETS(all_kernel)},
	{0, "topdown", NULL,
	 "show how the core's slots were used or wasted, where sysfs has the events", SETS(topdown),
	 .age = WITH_THE_ALIAS},
	{0, "td-level", "1|2", "how finely (default: 1)", NUMBER(topdown_level, 2),
	 .age = WITH_THE_ALIAS},
	{0, "cputype", "KIND", "count only on this kind of core, such as core or atom",
	 TEXT(core_kind), .age = WITH_THE_ALIAS},
	{0, "pfm-events", "LIST", "the same as -e, which takes libpfm4's names too",
	 CALLS(add_events), .age = WITH_THE_ALIAS},
	{0, "no-merge", NULL, "show each unit of an uncore PMU, and with -a each CPU",
	 SETS(stat.no_merge), .age = WITH_THE_ALIAS},
	{0, "hybrid-merge", NULL, "add up the kinds of core", SETS(stat.merges_cores),
	 .age = WITH_THE_ALIAS},
	{0, "for-each-cgroup", "LIST",
	 "count in each of these cgroups, named or matched by regular expression",
	 TEXT(each_cgroup)},
	{0, "bpf-counters", NULL, "share one counter for each CPU with other runs of stat",
	 SETS(shared)},
	{0, "bpf-attr-map", "PATH",
	 "where they find each other (default: /sys/fs/bpf/perfsift_attr_map)",
	 TEXT(stat.attr_map)},
	{'b', "bpf-prog", "IDS", "count while these BPF programs run", CALLS(add_programs)},
	{'r', "repeat", "N", "run the command N times, or with 0 until interrupted",
	 NUMBER(stat.runs, UINT32_MAX)},
	{'I', "interval-print", "MS", "print the counts of each interval",
	 NUMBER(stat.interval_ms, MAX_MS)},
	{0, "interval-count", "N", "stop after N intervals",
	 NUMBER(stat.max_intervals, UINT64_MAX)},
	{0, "no-scale", NULL, "don't scale the counts of multiplexed events", SETS(stat.no_scale)},
	{0, "", "LIST", NULL, TEXT(shared_events), .config = "stat.bpf-counter-events"},
	{0, "table", NULL, "with -r, show the time of each run", SETS(stat.shows_runs),
	 .age = WITH_THE_ALIAS},
	{0, "pre", "COMMAND", "run this shell command before each run", TEXT(stat.before),
	 .age = WITH_THE_ALIAS},
	{0, "post", "COMMAND", "and this one after it", TEXT(stat.after), .age = WITH_THE_ALIAS},
	{'S', "sync", NULL, "write out what is cached for the disks before each run",
	 SETS(stat.syncs), .age = WITH_THE_ALIAS},
	{0, "summary", NULL, "with -I, end with the totals", SETS(stat.sums_intervals),
	 .age = WITH_THE_ALIAS},
	{0, "no-csv-summary", NULL, "under -x, don't start those with the word 'summary'",
	 SETS(stat.no_summary_column), .age = WITH_THE_ALIAS, .config = "stat.no-csv-summary"},
	{0, "interval-clear", NULL, "clear the screen before each interval",
	 SETS(stat.clears_screen), .age = WITH_THE_ALIAS},
	{0, "control", "fifo:CONTROL[,ACK]|fd:CONTROL[,ACK]",
	 "obey enable [EVENT], disable [EVENT], evlist, ping and stop", TEXT(stat.target.remote),
	 .age = WITH_THE_ALIAS},
	{0, "quiet", NULL, "print no counts and no notices", SETS(stat.quiet),
	 .age = WITH_THE_ALIAS},
	{0, "append", NULL, "add to that file", SETS(append)},
	{0, "log-fd", "FD", "print to this descriptor", NUMBER(log_fd, INT32_MAX)},
	{},
};

static struct sift_error *add_default_events(struct settings *settings, bool whole_cpus)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
		 "iTLB-loads,iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	event_specs *events = &settings->stat.events;

	if (settings->topdown)
		TRY(topdown_add_events(events, settings->topdown_level));
	if (!events->count && !settings->no_events) {
		TRY(event_specs_parse(events, whole_cpus ? "cpu-clock" : "task-clock"));
		TRY(event_specs_parse(events, "context-switches,cpu-migrations,page-faults,cycles,"
					      "instructions,branches,branch-misses"));
	}
	for (size_t i = 0; i < MIN(settings->detail, ARRAY_SIZE(details)); i++)
		TRY(event_specs_parse(events, details[i]));
	return NULL;
}

static struct sift_error *keep_one_kind_of_core(event_specs *events, const char *kind)
{
	scoped(memory) char *full = xformat("cpu_%s", kind);
	scoped(strings) string_vec pmus = {};
	const char *chosen = NULL;

	pmu_list_hybrid(&pmus);
	vec_each(pmu, &pmus)
		chosen = equal(*pmu, kind) || equal(*pmu, full) ? *pmu : chosen;
	if (!chosen)
		return error_usage("this machine has no kind of core called '%s'. 'perfsift list "
				   "pmu' shows its PMUs",
				   kind);
	for (size_t i = events->count; i--;)
		if (events->items[i].pmu_kind == PMU_CORE &&
		    !event_spec_has_pmu(&events->items[i], chosen))
			event_specs_remove(events, i);
	return NULL;
}

static struct sift_error *settle_events(struct settings *settings)
{
	scoped(memory) char *shared = xformat(",%s,", settings->shared_events ?: "");

	if (settings->core_kind)
		TRY(keep_one_kind_of_core(&settings->stat.events, settings->core_kind));
	vec_each(spec, &settings->stat.events) {
		scoped(memory) char *padded = xformat(",%s,", spec->name);

		spec->shared_counter |= settings->shared || settings->stat.program_ids.count ||
					strstr(shared, padded);
		if (spec->filter && (!spec->tracepoint || spec->shared_counter))
			return error_usage("stat filters only tracepoints, and not through BPF. "
					   "For '%s', use record",
					   spec->name);
		if (settings->all_user || settings->all_kernel)
			TRY(event_spec_modify(spec, settings->all_user ? "u" : "k"));
	}
	return NULL;
}

static bool only_uncore(const event_specs *events)
{
	vec_each(spec, events)
		if (spec->pmu_kind != PMU_UNCORE)
			return false;
	return events->count > 0;
}

static struct sift_error *check_layout(struct stat_options *stat)
{
	if (stat->json && stat->separator)
		return error_usage("-j and -x are two layouts. Give one of them");
	if (stat->separator && equal(stat->separator, "\\t"))
		stat->separator = "\t";
	/* Only the table is for people. */
	if (!stat->json && !stat->separator)
		setlocale(LC_NUMERIC, "");
	return NULL;
}

static struct sift_error *check_course(const struct stat_options *stat)
{
	const struct target_options *target = &stat->target;
	const bool on_command = *target->command && !target->pids && !target->tids &&
				!target->user && !target->all_cpus && !target->cpus;

	if (stat->runs != 1 && !*target->command)
		return error_usage("-r repeats a command. Give one, such as 'sleep 1'");
	if (stat->runs != 1 && stat->interval_ms)
		return error_usage("-r repeats a command, and doesn't go with -I");
	if (stat->max_intervals && !stat->interval_ms)
		return error_usage("--interval-count needs -I");
	if (stat->shows_runs && stat->runs == 1)
		return error_usage("--table shows the runs of -r. Give that too");
	if (stat->recording && (stat->runs != 1 || target->cgroups))
		return error_usage("a recording holds neither the runs of -r nor cgroups. Use -x "
				   "or -j, with -o");
	if (stat->aggregation == AGGREGATE_THREAD &&
	    (on_command || target->cgroups || stat->program_ids.count))
		return error_usage(
			"--per-thread shows threads that already run, so it needs -p, -t, -u or "
			"-a, and no cgroups. For a command's, use 'record -s' and 'report -T'");
	return NULL;
}

static struct sift_error *settle(struct settings *settings)
{
	struct stat_options *stat = &settings->stat;
	struct target_options *target = &stat->target;
	bool on_tasks = target->pids || target->tids || target->user;

	if (settings->each_cgroup && target->cgroups)
		return error_usage(
			"-G and --for-each-cgroup both choose cgroups. Give one of them");
	target->cgroup_patterns = settings->each_cgroup != NULL;
	target->cgroups = settings->each_cgroup ?: target->cgroups;
	if (stat->program_ids.count && (on_tasks || target->cgroups))
		return error_usage("-b counts BPF programs, whichever task they run in. Leave out "
				   "the tasks and cgroups");
	target->all_cpus |= stat->program_ids.count > 0;
	/* As in perf, the command then only says for how long to count. */
	target->all_cpus |= !on_tasks && !settings->detail && only_uncore(&stat->events);
	TRY(check_course(stat));

	const bool whole_cpus = !on_tasks && (target->all_cpus || target->cpus || target->cgroups ||
					      !*target->command);

	if (stat->no_merge && whole_cpus && !stat->aggregation)
		stat->aggregation = AGGREGATE_CPU;
	stat->metrics_only |= settings->topdown;
	stat->sums_intervals &= stat->interval_ms != 0;
	TRY(add_default_events(settings, whole_cpus && stat->aggregation != AGGREGATE_THREAD));
	return settle_events(settings);
}

static struct sift_error *open_text(struct settings *settings, int *file)
{
	char date[32];

	TRY(check_layout(&settings->stat));
	TRY(open_output(settings->output, settings->append, file));
	settings->stat.output_fd = *file >= 0 ? *file : (int)settings->log_fd;
	if (fcntl(settings->stat.output_fd, F_GETFD) < 0)
		return error_os(errno, "can't print to --log-fd %d", settings->stat.output_fd);
	if (*file >= 0 && !settings->stat.json)
		dprintf(*file, "# started on %s\n", ctime_r(&(time_t){time(NULL)}, date));
	return NULL;
}

static struct sift_error *report(struct invocation *invocation, struct settings *settings)
{
	scoped(fd) int file = -1;

	invocation->command = &stat_report_command;
	TRY(options_parse(invocation, settings));
	settings->input = settings->input ?: default_input();
	TRY(check_export_path("-o", settings->output, &(string_vec){(char **)&settings->input, 1}));
	TRY(open_text(settings, &file));
	event_specs_destroy(&settings->stat.events);
	settings->stat.runs = 1;
	return stat_report(&settings->stat, settings->input);
}

/* Its -o names the recording, and one before it the file for the text. */
static struct sift_error *parse_recording(struct invocation *invocation, struct settings *settings)
{
	const char *text = take(settings->output);
	struct stat_options *stat = &settings->stat;

	TRY(options_parse(invocation, settings));
	stat->recording = settings->output ?: "perf.data";
	settings->output = text;
	if (destination_is_stdout(stat->recording)) {
		stat->target.streams = STREAMS_STDOUT_TO_STDERR;
		stat->quiet = true;
	}
	return NULL;
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.stat = {.runs = 1, .command_line = invocation->command_line},
		.log_fd = STDERR_FILENO,
		.topdown_level = 1};
	scoped(fd) int file = -1;
	scoped(signals) struct control signals = {};

	TRY(options_parse(invocation, &settings));
	if (options_take_verb(invocation, "report"))
		return report(invocation, &settings);
	if (options_take_verb(invocation, "record"))
		TRY(parse_recording(invocation, &settings));
	settings.stat.target.command = invocation->words;
	TRY(settle(&settings));
	TRY(open_text(&settings, &file));
	if (!settings.stat.quiet)
		remarks_go_to(&settings.stat.target.remarks, remarks_on_stderr);
	settings.stat.target.control = &signals;
	TRY(signals_open(&signals));
	return stat_run(&settings.stat, &invocation->exit_status);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events, with counters that can be shared through BPF",
	.operands = "[record [OPTION...] | report [-i FILE]] [--] [COMMAND [ARGUMENT...]]",
	.description = "Counts events for a command with its threads and children, for running "
		       "tasks, CPUs, cgroups or "
		       "BPF programs. With --bpf-counters, the :b modifier, or "
		       "stat.bpf-counter-events in ~/.perfconfig, "
		       "any number of runs share one kernel counter for each event and CPU, so "
		       "none is multiplexed. 'stat record' also writes the counts to a recording, "
		       "and 'stat report' prints those again, in any layout.",
	.groups = {{options, 0},
		   {layout_options, 0},
		   {target_option_table, offsetof(struct settings, stat.target)},
		   {start_option_table, offsetof(struct settings, stat.target)}},
	.examples = {{"Count the default events of a command",
		      "perfsift stat -- perfsift test -w faults"},
		     {"Count through a shared counter",
		      "perfsift stat --bpf-counters -e page-faults -- perfsift test -w forks"},
		     {"Count on each core, and add it up by socket later",
		      "perfsift stat record -o counts.data -a --per-core -- sleep 0.1 && perfsift "
		      "stat report -i counts.data --per-socket"},
		     {"Count in every cgroup for a second",
		      "perfsift stat --bpf-counters --for-each-cgroup '.*' -e cpu-clock --timeout "
		      "1000"}},
	.lacks = {{" -M --metrics --metric-no-group --metric-no-merge --metric-no-threshold -T "
		   "--transaction --record-tpebs --smi-cost --iostat ",
		   "vendors' metrics are not built in. There are --topdown, -d and the ratios of "
		   "the generic events, and -e takes vendors' event names"},
		  {" --percore-show-thread ", "events have no term 'percore'. Use --per-core"}},
	.run = run,
};
