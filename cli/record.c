#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/closing_lines.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "format/destination.h"
#include "record/sample/configure.h"

struct settings {
	struct sampling_settings sampling;
	const char *setup_action, *setup_user, *setup_group;
	uint64_t setup_slots;
	bool overwrites, has_trigger;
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

OPTION_HANDLER(set_branches)
{
	return branch_filter_parse(&settings->sampling.record.branch_sample_type, value ?: "any");
}

static struct sift_error *all_or_refuse(const char *value, uint64_t *mask)
{
	*mask = all_registers();
	return value ? error_usage("perfsift samples all registers or none. Leave out '=%s'", value)
		     : NULL;
}

OPTION_HANDLER(set_user_registers)
{
	return all_or_refuse(value, &settings->sampling.record.user_registers);
}

OPTION_HANDLER(set_interrupt_registers)
{
	return all_or_refuse(value, &settings->sampling.record.interrupt_registers);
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
	{0, "user-regs", "[]", "record the registers of user space", CALLS(set_user_registers)},
	{'I', "intr-regs", "[]", "record the registers at the interrupt",
	 CALLS(set_interrupt_registers)},
	{'b', "branch-any", NULL, "record the last branches", CALLS(set_branches)},
	{'j', "branch-filter", "LIST", "record the last branches of these kinds",
	 CALLS(set_branches)},
	{0, "namespaces", NULL, "record changes of namespace", SETS(sampling.record.namespaces)},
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
	record->target.command = invocation->words;
	if (destination_is_stdout(record->output))
		record->target.streams = STREAMS_STDOUT_TO_STDERR;
	if (!record->quiet)
		record->listener = record_closing_lines;
	record->target.remarks = remarks_on_stderr;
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
	.lacking = " -n --no-samples -r --realtime -s --stat -S --snapshot -v --verbose --affinity "
		   "--aio --aux-sample "
		   "--debuginfod --dry-run --exclude-perf --kcore --mmap-flush --no-buffering "
		   "--num-thread-synthesize --per-thread --proc-map-timeout --running-time "
		   "--strict-freq --synth --threads --vmlinux --pfm-events ",
	.run = run,
};
