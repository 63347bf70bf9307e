#include "record/stat/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/signals.h"
#include "cli/terminal.h"

struct settings {
	struct stat_options stat;
	size_t last_events; /* where those of the last -e start */
	const char *output, *each_cgroup;
	uint64_t log_fd, detail;
	bool append, shared, no_events, all_user, all_kernel;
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

static const struct option options[] = {
	{'e', "event", "LIST", "events to count; see 'perfsift list'", CALLS(add_events)},
	{0, "filter", "EXPR", "count only these hits of the tracepoints of the last -e",
	 CALLS(add_filter)},
	{'d', "detailed", NULL, "add cache events; twice or three times, more of them",
	 CALLS(add_detail)},
	{'n', "null", NULL, "count nothing, and only time the command", SETS(no_events)},
	{0, "all-user", NULL, "count only user space", SETS(all_user)},
	{0, "all-kernel", NULL, "count only the kernel", SETS(all_kernel)},
	{'A', "no-aggr", NULL, "show each CPU", SETS(stat.per_cpu)},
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
	{'B', "big-num", NULL, "group digits as the locale does (the default)",
	 CLEARS(stat.no_big_numbers)},
	{'x', "field-separator", "SEP", "print columns with this between them",
	 TEXT(stat.separator)},
	{'j', "json-output", NULL, "print a JSON object for each count", SETS(stat.json)},
	{'o', "output", "FILE", "print to this file (default: stderr)", TEXT(output)},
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

	if (!events->count && !settings->no_events) {
		TRY(event_specs_parse(events, whole_cpus ? "cpu-clock" : "task-clock"));
		TRY(event_specs_parse(events, "context-switches,cpu-migrations,page-faults,cycles,"
					      "instructions,branches,branch-misses"));
	}
	for (size_t i = 0; i < MIN(settings->detail, ARRAY_SIZE(details)); i++)
		TRY(event_specs_parse(events, details[i]));
	return NULL;
}

static struct sift_error *settle_events(struct settings *settings)
{
	scoped(memory) char *configured = config_get("stat", "bpf-counter-events");
	scoped(memory) char *shared = xformat(",%s,", configured ?: "");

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

static struct sift_error *settle(struct settings *settings)
{
	struct stat_options *stat = &settings->stat;
	struct target_options *target = &stat->target;
	bool on_tasks = target->pids || target->tids || target->user;

	if (stat->json && stat->separator)
		return error_usage("-j and -x are two layouts. Give one of them");
	if (stat->runs != 1 && (stat->interval_ms || !*target->command))
		return error_usage("-r repeats a command, and doesn't go with -I");
	if (stat->max_intervals && !stat->interval_ms)
		return error_usage("--interval-count needs -I");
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
	if (stat->separator && equal(stat->separator, "\\t"))
		stat->separator = "\t";
	TRY(add_default_events(settings, !on_tasks && (target->all_cpus || target->cpus ||
						       target->cgroups || !*target->command)));
	return settle_events(settings);
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {.stat.runs = 1, .log_fd = STDERR_FILENO};
	scoped(fd) int file = -1;
	scoped(signals) struct control signals = {};
	char date[32];

	TRY(options_parse(invocation, &settings));
	settings.stat.target.command = invocation->words;
	TRY(settle(&settings));
	TRY(open_output(settings.output, settings.append, &file));
	settings.stat.output_fd = file >= 0 ? file : (int)settings.log_fd;
	if (fcntl(settings.stat.output_fd, F_GETFD) < 0)
		return error_os(errno, "can't print to --log-fd %d", settings.stat.output_fd);
	if (file >= 0 && !settings.stat.json)
		dprintf(file, "# started on %s\n", ctime_r(&(time_t){time(NULL)}, date));
	/* Only the table is for people. */
	if (!settings.stat.json && !settings.stat.separator)
		setlocale(LC_NUMERIC, "");
	settings.stat.target.remarks = remarks_on_stderr;
	settings.stat.target.control = &signals;
	TRY(signals_open(&signals));
	return stat_run(&settings.stat, &invocation->exit_status);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events, with counters that can be shared through BPF",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.description = "Counts events for a command with its threads and children, for running "
		       "tasks, CPUs, cgroups or "
		       "BPF programs. With --bpf-counters, the :b modifier, or "
		       "stat.bpf-counter-events in ~/.perfconfig, "
		       "any number of runs share one kernel counter for each event and CPU, so "
		       "none is multiplexed.",
	.groups = {{options, 0},
		   {target_option_table, offsetof(struct settings, stat.target)},
		   {start_option_table, offsetof(struct settings, stat.target)}},
	.examples = {{"Count the default events of a command",
		      "perfsift stat -- perfsift test -w faults"},
		     {"Count through a shared counter",
		      "perfsift stat --bpf-counters -e page-faults -- perfsift test -w forks"},
		     {"Count in every cgroup for a second",
		      "perfsift stat --bpf-counters --for-each-cgroup '.*' -e cpu-clock --timeout "
		      "1000"}},
	.lacking = " -M --metrics -S --sync -T --transaction -v --verbose --control --cputype "
		   "--hybrid-merge --interval-clear "
		   "--iostat --metric-no-group --metric-no-merge --metric-no-threshold "
		   "--metric-only --no-csv-summary --no-merge "
		   "--per-cache --per-cluster --per-core --per-die --per-node --per-socket "
		   "--per-thread --percore-show-thread "
		   "--pfm-events --post --pre --quiet --smi-cost --summary --table --td-level "
		   "--topdown ",
	.run = run,
};
