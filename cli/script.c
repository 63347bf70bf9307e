#include "report/views/script/script.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/terminal.h"

struct settings {
	struct script_options script;
	bool no_pager;
};

#define SETTINGS struct settings

static void settings_destroy(struct settings *settings)
{
	strings_destroy(&settings->script.replay.inputs);
	strings_destroy(&settings->script.last_frames);
}

OPTION_HANDLER(choose_fields)
{
	return field_choice_parse(&settings->script.fields, value);
}

OPTION_HANDLER(add_last_frames)
{
	split(value, ",", &settings->script.last_frames);
	return NULL;
}

static const struct option options[] = {
	{'F', "fields", "LIST",
	 "[TYPE:]FIELD,... or +FIELD,-FIELD: comm, pid, tid, cpu, time, tod, event, period, ip, "
	 "sym, "
	 "symoff, dso, srcline, addr, trace, flags, misc, weight, ins_lat, retire_lat, data_src, "
	 "phys_addr, data_page_size, code_page_size, state, cgroup, brstack, brstacksym, iregs, "
	 "uregs, "
	 "insn, insnlen, disasm",
	 CALLS(choose_fields)},
	{0, "json", NULL, "print one JSON object a line", SETS(script.json)},
	{0, "ns", NULL, "print times in nanoseconds", SETS(script.nanoseconds)},
	{0, "reltime", NULL, "print times since the first line's",
	 BECOMES(script.time_base, TIME_SINCE_FIRST), .age = WITH_THE_ALIAS},
	{0, "deltatime", NULL, "print times since the line before",
	 BECOMES(script.time_base, TIME_SINCE_LAST), .age = WITH_THE_ALIAS},
	{0, "stop-bt", "LIST", "end call chains at these functions", CALLS(add_last_frames),
	 .age = WITH_THE_ALIAS},
	{0, "per-event-dump", NULL, "print each event's samples to INPUT.EVENT.dump",
	 SETS(script.splits_events), .age = WITH_THE_ALIAS},
	{'I', "show-info", NULL, "--header, with the CPUs, the caches and the memory nodes",
	 SETS(script.full_header), .age = WITH_THE_ALIAS},
	{'G', "hide-call-graph", NULL, "leave out call chains", SETS(script.hide_stacks)},
	{0, "header", NULL, "start with the recording's header", SETS(script.header)},
	{0, "header-only", NULL, "print only the header", SETS(script.header_only)},
	{0, "show-filtered-events", NULL, "show when samples were filtered",
	 SETS(script.show_filtered)},
	{0, "show-lost-events", NULL, "show when samples were lost", SETS(script.show_lost)},
	{0, "show-task-events", NULL, "show forks, exits and new names", SETS(script.show_tasks)},
	{0, "show-mmap-events", NULL, "show new maps", SETS(script.show_maps)},
	{0, "show-switch-events", NULL, "show context switches", SETS(script.show_switches)},
	{0, "show-namespace-events", NULL, "show changes of namespace",
	 SETS(script.show_namespaces)},
	{0, "show-cgroup-events", NULL, "show new cgroups", SETS(script.show_cgroups)},
	{0, "show-bpf-events", NULL, "show BPF programs come and go", SETS(script.show_bpf)},
	{0, "show-text-poke-events", NULL, "show changes to the kernel's code",
	 SETS(script.show_text_pokes)},
	{0, "show-round-events", NULL, "show the ends of the recorder's rounds",
	 SETS(script.show_rounds)},
	{'D', "dump-raw-trace", NULL, "dump every record, in the order of the file",
	 SETS(script.dump)},
	{0, "no-pager", NULL, "don't page on a terminal", SETS(no_pager), .config = "!pager.*"},
	{0, "dump-unsorted-raw-trace", NULL, NULL, SETS(script.dump), .age = WITH_THE_ALIAS},
	{'a', "all-cpus", NULL, NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "addr2line", "PATH", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

static struct sift_error *run(struct invocation *invocation)
{
	scoped(settings) struct settings settings = {
		.script = {.replay.max_stack = DEFAULT_MAX_STACK,
			   .fields = field_choice_default()}};
	struct script_options *script = &settings.script;
	scoped(terminal) struct terminal terminal = {};
	scoped(workshop) struct workshop workshop = {};
	struct progress_line progress;

	TRY(options_parse(invocation, &settings));
	if ((script->json || script->dump) && (script->time_base || script->last_frames.count))
		return error_usage("--reltime, --deltatime and --stop-bt are for the text. JSON "
				   "and -D have each sample as it was recorded");
	script->header |= script->full_header;
	TRY(settle_inputs(&script->replay, true, &workshop));
	progress_line_attach(&progress, &script->replay, true);
	/* A pager would hold back the lines of a live pipe. */
	terminal_open(&terminal, COLOUR_WHEN_NEVER,
		      !settings.no_pager && strcmp(script->replay.inputs.items[0], "-") != 0);
	return terminal_finish(&terminal, script_run(script, &workshop, &terminal.out));
}

const struct command script_command = {
	.name = "script",
	.summary = "print the samples of a recording, one by one",
	.description = "Prints each sample in time order, in the layout of perf script or as JSON. "
		       "From a pipe, "
		       "lines appear while the recording is made.",
	.groups = {{options, 0},
		   {switch_option_table, offsetof(struct settings, script.replay)},
		   {input_option_table, offsetof(struct settings, script.replay)},
		   {selection_option_table, offsetof(struct settings, script.replay)}},
	.examples = {{"Watch samples as they are taken",
		      "perfsift record -o- -- perfsift test -w noploop 0.2 | perfsift script -i-"},
		     {"Show the drops among the samples",
		      "perfsift script --show-filtered-events --show-lost-events"},
		     {"Only the time and the function", "perfsift script -G -F time,ip,sym"}},
	.lacks = {{" -g --gen-script -l --list -s --script --dlfilter --dlarg --list-dlfilters ",
		   "no scripts or plugins are run. Pipe --json into a program, or give --filter"},
		  {" --call-trace --call-ret-trace --graph-function --insn-trace --itrace "
		   "--max-blocks --xed --addr-range ",
		   NO_HARDWARE_TRACES},
		  {" --guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux ",
		   NO_GUESTS},
		  {" --stitch-lbr ", NO_STITCHING},
		  {" -L --Latency ", "use 'report -s common_flags,common_preempt_count'"},
		  {" --debug-mode ", "'report --summary' tells of loss and disorder"},
		  {" --show-kernel-path ", "-v tells which file names the kernel"}},
	.run = run,
};
