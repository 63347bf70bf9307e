#include <limits.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/closing_lines.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "format/destination.h"
#include "format/registers.h"
#include "record/sample/configure.h"

struct settings {
	struct sampling_settings sampling;
	const char *setup_action, *setup_user, *setup_group;
	uint64_t setup_slots;
	bool overwrites, has_trigger, is_dry_run;
};

#define SETTINGS struct settings
#define DEFAULT_SLOTS 8
/* As perf's buffers are, unless -m says otherwise. */
#define OVERWRITTEN_BYTES_PER_CPU (512 * KIB)

static void settings_destroy(struct settings *settings)
{
	event_specs_destroy(&settings->sampling.record.events);
}

OPTION_HANDLER(set_compression)
{
	return parse_zstd_level(value, &settings->sampling.record.zstd_level);
}

OPTION_HANDLER(set_clock)
{
	static const struct {
		const char *name, *other_name;
		clockid_t clock;
	} clocks[] = {{"monotonic", "mono", CLOCK_MONOTONIC},
		      {"monotonic_raw", "raw", CLOCK_MONOTONIC_RAW},
		      {"realtime", "real", CLOCK_REALTIME},
		      {"boottime", "boot", CLOCK_BOOTTIME},
		      {"tai", "tai", CLOCK_TAI}};
	const char *name =
		value + (strncasecmp(value, "CLOCK_", strlen("CLOCK_")) ? 0 : strlen("CLOCK_"));
	uint64_t number;

	array_each(known, clocks) {
		settings->sampling.record.clock = known->clock;
		if (!strcasecmp(name, known->name) || !strcasecmp(name, known->other_name) ||
		    (parse_u64(name, &number) && number == (uint64_t)known->clock))
			return NULL;
	}
	return error_usage(
		"there is no clock '%s'. Use monotonic, monotonic_raw, realtime, boottime or tai",
		value);
}

/* The mask of a list of names. Without one, of all. */
static struct sift_error *parse_registers(const char *list, uint64_t *mask)
{
	scoped(strings) string_vec words = {};
	char name[REGISTER_NAME_BYTES];
	struct utsname system;

	uname(&system);
	split(list ?: "", ",", &words);
	*mask = words.count ? 0 : all_registers();
	vec_each(word, &words) {
		scoped(out) struct out known = {};
		uint64_t named = 0;

		for (uint64_t left = all_registers(); left; left &= left - 1) {
			register_name(name, system.machine, (unsigned int)__builtin_ctzll(left));
			out_printf(&known, " %s", name);
			named |= strcasecmp(name, *word) ? 0 : left & -left;
		}
		if (!named && equal(*word, "?"))
			return error_usage("available registers:%s", out_text(&known));
		if (!named)
			return error_usage("there is no register '%s'. They are:%s", *word,
					   out_text(&known));
		*mask |= named;
	}
	return NULL;
}

OPTION_HANDLER(set_user_registers)
{
	return parse_registers(value, &settings->sampling.record.user_registers);
}

OPTION_HANDLER(set_interrupt_registers)
{
	return parse_registers(value, &settings->sampling.record.interrupt_registers);
}

OPTION_HANDLER(set_synthesis)
{
	static const struct {
		const char *name;
		unsigned int kinds;
	} choices[] = {{"no", 0},
		       {"all", SYNTHESIZE_TASKS | SYNTHESIZE_MAPS | SYNTHESIZE_CGROUPS},
		       {"task", SYNTHESIZE_TASKS},
		       {"mmap", SYNTHESIZE_TASKS | SYNTHESIZE_MAPS},
		       {"cgroup", SYNTHESIZE_CGROUPS}};
	scoped(strings) string_vec words = {};

	split(value, ",", &words);
	settings->sampling.record.unsynthesized = UINT_MAX;
	vec_each(word, &words) {
		size_t i = 0;

		while (i < ARRAY_SIZE(choices) && strcasecmp(choices[i].name, *word) != 0)
			i++;
		if (i == ARRAY_SIZE(choices))
			return error_usage("--synth takes no, all, task, mmap or cgroup, not '%s'",
					   *word);
		settings->sampling.record.unsynthesized &= ~choices[i].kinds;
	}
	return NULL;
}

OPTION_HANDLER(exclude_ourselves)
{
	event_specs *events = &settings->sampling.record.events;
	bool follows_tracepoints = events->count > 0;

	for (size_t i = settings->sampling.last_events; i < events->count; i++)
		follows_tracepoints &= events->items[i].tracepoint != NULL;
	if (!follows_tracepoints)
		return error_usage("--exclude-perf belongs after an -e of tracepoints. For other "
				   "events, give --filter 'comm != perfsift'");
	return event_specs_exclude_us(events, settings->sampling.last_events);
}

OPTION_HANDLER(set_cache_use)
{
	settings->sampling.record.no_cache = equal(value, "no-cache") || equal(value, "skip");
	return NULL;
}

OPTION_HANDLER(set_max_size)
{
	if (!parse_size(value, &settings->sampling.record.max_bytes))
		return error_usage("--max-size takes a size such as 100M, not '%s'", value);
	return NULL;
}

OPTION_HANDLER(set_switch_output)
{
	struct switch_output *when = &settings->sampling.record.switch_output;

	when->on = true;
	if (!value || equal(value, "signal") || parse_duration(value, &when->interval_ns) ||
	    (parse_size(value, &when->bytes) && when->bytes))
		return NULL;
	return error_usage(
		"--switch-output takes signal, a size such as 100M or a time such as 30s, not '%s'",
		value);
}

OPTION_HANDLER(add_trigger)
{
	settings->has_trigger = true;
	return sampling_add_trigger(&settings->sampling, value);
}

OPTION_HANDLER(set_keep_last)
{
	struct keep_last *keep = &settings->sampling.record.keep_last;
	uint64_t number;

	if (!parse_u64(value, &number) &&
	    (parse_duration(value, &keep->ns) || (parse_size(value, &keep->bytes) && keep->bytes)))
		return NULL;
	return error_usage("--keep-last takes a whole time such as 30s or 1500ms, or a size such "
			   "as 100M, not '%s'",
			   value);
}

static const struct option options[] = {
	{0, "filtered-record", "wrapped|bare|misc-flag",
	 "how filtered samples are stored (default: wrapped)",
	 CHOICE(sampling.record.encoding, encoding_names)},
	{'o', "output", "FILE", "where to write, or - for stdout (default: perf.data)",
	 TEXT(sampling.record.output)},
	{'d', "data", NULL, "record data addresses",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)},
	{'W', "weight", NULL, "record weights",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_WEIGHT_STRUCT)},
	{'P', "period", NULL, "record periods",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_PERIOD)},
	{0, "phys-data", NULL, "record physical addresses",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_PHYS_ADDR)},
	{0, "data-page-size", NULL, "record the size of the data's page",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_DATA_PAGE_SIZE)},
	{0, "code-page-size", NULL, "record the size of the code's page",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_CODE_PAGE_SIZE)},
	{0, "transaction", NULL, "record transaction flags",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_TRANSACTION)},
	{'R', "raw-samples", NULL, "record raw data",
	 ADDS(sampling.record.sample_type, PERF_SAMPLE_RAW | PERF_SAMPLE_CPU)},
	{0, "user-regs", "[LIST]", "record these registers of user space, or all; ? lists them",
	 CALLS(set_user_registers)},
	{'I', "intr-regs", "[LIST]", "the same, of the registers at the interrupt",
	 CALLS(set_interrupt_registers)},
	{'s', "stat", NULL, "record each thread's counts when it ends, for report -T",
	 SETS(sampling.record.counts_threads), .age = WITH_THE_ALIAS},
	{'n', "no-samples", NULL, "only count", SETS(sampling.record.no_samples),
	 .age = WITH_THE_ALIAS},
	{0, "strict-freq", NULL, "fail if -F is more than the kernel allows",
	 SETS(sampling.record.strict_frequency), .age = WITH_THE_ALIAS},
	{0, "exclude-perf", NULL,
	 "leave out the hits that perfsift causes, of the tracepoints of the last -e",
	 CALLS(exclude_ourselves), .age = WITH_THE_ALIAS},
	{0, "per-thread", NULL, "the same as --no-inherit", SETS(sampling.record.target.no_inherit),
	 .age = WITH_THE_ALIAS},
	{0, "synth", "no|all|task|mmap|cgroup",
	 "what to record of that which is there at the start (default: all)", CALLS(set_synthesis),
	 .age = WITH_THE_ALIAS},
	{0, "dry-run", NULL, "only check the options", SETS(is_dry_run), .age = WITH_THE_ALIAS},
	{0, "switch-events", NULL, "record context switches", SETS(sampling.record.switch_events)},
	{'k', "clockid", "CLOCK", "the clock of the times (default: monotonic)", CALLS(set_clock)},
	{'z', "compression-level", "[LEVEL]", "compress with zstd", CALLS(set_compression)},
	{0, "max-size", "SIZE", "stop when the recording is this large", CALLS(set_max_size)},
	{0, "switch-output", "[signal|SIZE|TIME]",
	 "go on in a new file on SIGUSR2, and at this size or age", CALLS(set_switch_output)},
	{0, "switch-output-event", "LIST",
	 "and after each kept sample of these; a --filter after it says which count",
	 CALLS(add_trigger), .age = WITH_WAITS},
	{0, "switch-max-files", "N", "remove all but the last N of those files",
	 NUMBER(sampling.record.switch_output.max_files, UINT32_MAX), .age = WITH_WAITS},
	{0, "keep-last", "TIME|SIZE",
	 "keep only this much, in memory, and write it on SIGUSR2, on a trigger and at the end",
	 CALLS(set_keep_last), .age = WITH_WAITS},
	{0, "overwrite", NULL, "--keep-last, with as much as the buffers of -m hold",
	 SETS(overwrites), .age = WITH_WAITS},
	{0, "timestamp-filename", NULL, "add the time to the name of the file",
	 SETS(sampling.record.timestamp_filename), .age = WITH_WAITS},
	{0, "on-output", "COMMAND", "run this shell command for each finished file, with its path",
	 TEXT(sampling.record.on_output), .age = WITH_WAITS},
	{0, "control", "fifo:CONTROL[,ACK]|fd:CONTROL[,ACK]",
	 "obey enable [EVENT], disable [EVENT], snapshot, evlist, ping and stop",
	 TEXT(sampling.record.target.remote), .age = WITH_WAITS},
	{0, "save-objects", NULL, "copy the binaries and JIT maps to FILE.objects",
	 SETS(sampling.record.save_objects)},
	{'N', "no-buildid-cache", NULL, "don't keep the sampled binaries in the cache",
	 SETS(sampling.record.no_cache)},
	{'B', "no-buildid", NULL, NULL, SETS(sampling.record.no_cache)},
	{0, "", "HOW", NULL, CALLS(set_cache_use), .config = "record.build-id"},
	{'q', "quiet", NULL, "print no notices and no totals", SETS(sampling.record.quiet)},
	{0, "setup-filter", "pin|unpin|status", "manage the slots that let users filter in BPF",
	 TEXT(setup_action)},
	{0, "user", "USER", "whose slots to pin or unpin", TEXT(setup_user)},
	{0, "group", "GROUP", "pin or unpin slots for each member", TEXT(setup_group)},
	{0, "slots", "N", "slots to pin for each user (default: 8)", NUMBER(setup_slots, 1024)},
	/* What these ask of perf, we do anyway or never. */
	{'T', "timestamp", NULL, NULL, IGNORED},
	{0, "buildid-all", NULL, NULL, IGNORED},
	{0, "buildid-mmap", NULL, NULL, IGNORED},
	{0, "sample-identifier", NULL, NULL, IGNORED},
	{0, "tail-synthesize", NULL, NULL, IGNORED, .age = WITH_WAITS},
	{0, "timestamp-boundary", NULL, NULL, IGNORED, .age = WITH_WAITS},
	{0, "running-time", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	/* These tune perf's insides. */
	{0, "aio", "[N]", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "threads", "[SPEC]", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "affinity", "node|cpu", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "mmap-flush", "N", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "no-buffering", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "debuginfod", "[URLS]", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "vmlinux", "FILE", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

static struct sift_error *settle_course(struct settings *settings)
{
	struct record_options *record = &settings->sampling.record;

	if (settings->overwrites && !record_keeps_last(record))
		record->keep_last.bytes = (record->ring_pages * (uint64_t)getpagesize()
						   ?: OVERWRITTEN_BYTES_PER_CPU) *
					  (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	record->switch_output.on |= settings->has_trigger && !record_keeps_last(record);
	if (record_keeps_last(record) && (record->switch_output.bytes || record->max_bytes))
		return error_usage("with --keep-last no file grows, so neither --max-size nor "
				   "--switch-output can go by size. Give --keep-last the size");
	if (record->switch_output.max_files && !record_has_parts(record))
		return error_usage("--switch-max-files is for --switch-output and --keep-last");
	if (record->on_output && !record->on_output[strspn(record->on_output, " \t\n")])
		return error_usage("--on-output needs a command");
	return NULL;
}

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.sampling.record = {.output = "perf.data",
				    .clock = CLOCK_MONOTONIC,
				    .command_line = invocation->command_line},
		.setup_slots = DEFAULT_SLOTS,
	};
	struct record_options *record = &settings.sampling.record;
	scoped(signals) struct control signals = {};

	TRY(options_parse(invocation, &settings));
	if (settings.setup_action)
		return setup_filter(settings.setup_action, settings.setup_user,
				    settings.setup_group, (uint32_t)settings.setup_slots);
	if (settings.setup_user || settings.setup_group)
		return error_usage("--user and --group belong to --setup-filter. To record a "
				   "user's tasks, give -u");
	TRY(sampling_settle(&settings.sampling));
	TRY(settle_course(&settings));
	if (settings.is_dry_run)
		return NULL;
	record->target.command = invocation->words;
	if (destination_is_stdout(record->output))
		record->target.streams = STREAMS_STDOUT_TO_STDERR;
	if (!record->quiet)
		record->listener = record_closing_lines;
	remarks_go_to(&record->target.remarks, remarks_on_stderr);
	record->target.control = &signals;
	TRY(signals_open(&signals));
	return record_run(record, &invocation->exit_status);
}

const struct command record_command = {
	.name = "record",
	.summary = "sample events into perf.data, accounting for every sample",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.description = "Samples a command with all its threads and children, running tasks, or "
		       "whole CPUs. Each "
		       "sample is kept, filtered on purpose by --filter, or lost to a full buffer, "
		       "and the "
		       "recording says which and when. The exit status is the command's.",
	.groups = {{sampling_option_table, offsetof(struct settings, sampling)},
		   {options, 0},
		   {further_sampling_table, offsetof(struct settings, sampling)},
		   {target_option_table, offsetof(struct settings, sampling.record.target)},
		   {start_option_table, offsetof(struct settings, sampling.record.target)}},
	.examples = {{"Profile a command, with call chains",
		      "perfsift record -g -- perfsift test -w noploop 0.2"},
		     {"Whole stacks of a program without frame pointers, within one function",
		      "perfsift record --call-graph full --filter 'stack == main' -- perfsift test "
		      "-w noploop 0.2"},
		     {"Keep only the faults on odd pages",
		      "perfsift record -e page-faults -c 1 --filter 'addr & 0x1000' -- perfsift "
		      "test -w faults"},
		     {"Where does it wait, and for what?",
		      "perfsift record --off-cpu -- sleep 0.1"},
		     {"Profile the whole machine for a second, compressed",
		      "perfsift record -a -z --timeout 1000"}},
	.lacks = {{" -S --snapshot --aux-sample ", NO_HARDWARE_TRACES},
		  {" --kcore ", "annotate reads the running kernel's code, or that of -k VMLINUX"}},
	.run = run,
};
