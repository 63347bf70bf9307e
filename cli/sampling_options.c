/* The options that say what record and top sample. */
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/commands.h"
#include "format/waits.h"
#include "record/sample/configure.h"

#define SETTINGS struct sampling_settings
#define DEFAULT_EVENT "cycles:P"

OPTION_HANDLER(add_events)
{
	if (settings->has_default_event)
		return error_usage(
			"--filter belongs to the -e before it, as in: -e %s --filter '%s'", value,
			settings->record.events.items->filter);
	settings->names_events = true;
	settings->last_events = settings->record.events.count;
	return event_specs_parse(&settings->record.events, value);
}

OPTION_HANDLER(add_waits)
{
	settings->last_events = settings->record.events.count;
	event_specs_add_made(&settings->record.events, MADE_WAITS);
	return NULL;
}

OPTION_HANDLER(set_wait_threshold)
{
	char *end;
	const double ms = strtod(value, &end);

	if (*value && !*end && ms >= 0 && ms <= (double)MAX_MS)
		settings->record.wait_threshold_ns = (uint64_t)(ms * NS_PER_MS + 0.5);
	else if (!parse_duration(value, &settings->record.wait_threshold_ns))
		return error_usage(
			"--off-cpu-thresh takes milliseconds, such as 10 or 0.1, not '%s'", value);
	settings->has_wait_threshold = true;
	return NULL;
}

struct sift_error *sampling_add_trigger(struct sampling_settings *settings, const char *text)
{
	event_specs *events = &settings->record.events;

	settings->last_events = events->count;
	TRY(event_specs_parse(events, text));
	for (size_t i = settings->last_events; i < events->count; i++) {
		struct event_spec *spec = &events->items[i];

		spec->is_trigger = true;
		if (!spec->made)
			continue;
		spec->made = MADE_LONG_WAITS;
		event_spec_rename(spec, xstrdup(LONG_WAITS_EVENT));
	}
	return NULL;
}

OPTION_HANDLER(add_filter)
{
	if (!settings->record.events.count) {
		TRY(event_specs_parse(&settings->record.events, DEFAULT_EVENT));
		settings->has_default_event = true;
	}
	return event_specs_add_filter(&settings->record.events, settings->last_events, value);
}

OPTION_HANDLER(set_period)
{
	if (!parse_u64(value, &settings->record.period) || !settings->record.period ||
	    settings->record.period > INT64_MAX)
		return error_usage("-c takes a period of 1 or more, not '%s'", value);
	return NULL;
}

OPTION_HANDLER(set_frequency)
{
	settings->record.frequency = MAX_FREQUENCY;
	if (!equal(value, "max") &&
	    (!parse_u64(value, &settings->record.frequency) || !settings->record.frequency))
		return error_usage("-F takes samples a second, or max, not '%s'", value);
	return NULL;
}

OPTION_HANDLER(set_call_graph)
{
	if (!value && settings->record.call_graph.kind)
		return NULL;
	if (!value)
		settings->record.call_graph = settings->configured_graph.kind
						      ? settings->configured_graph
						      : (struct call_graph){CALL_GRAPH_FP};
	if (!value || !settings->table)
		return value ? call_graph_parse(&settings->record.call_graph, value) : NULL;

	/* "dwarf,8192,graph,0.5,caller", of which only the first word is needed. */
	const char *rest = strchrnul(value, ',');
	const size_t digits = *rest ? strspn(rest + 1, "0123456789") : 0;

	if (digits && strchr(",", rest[1 + digits]))
		rest += 1 + digits;

	scoped(memory) char *recording = xstrndup(value, (size_t)(rest - value));

	settings->table->asks_for_graph |= *rest != '\0';
	TRY(graph_options_parse(&settings->table->options.graph, rest));
	return call_graph_parse(&settings->record.call_graph, recording);
}

OPTION_HANDLER(configure_call_graph)
{
	return call_graph_parse(&settings->configured_graph, value);
}

OPTION_HANDLER(set_branches)
{
	return branch_filter_parse(&settings->record.branch_sample_type, value ?: "any");
}

OPTION_HANDLER(set_ring_size)
{
	return parse_pages(value, UINT64_C(4096) * MIB, &settings->record.ring_pages);
}

static const char *const engines[] = {"auto", "bpf", "user", NULL};

const struct option sampling_option_table[] = {
	{'e', "event", "LIST", "events to sample (default: cycles); see 'perfsift list'",
	 CALLS(add_events)},
	{0, "filter", "EXPR",
	 "keep only these samples of the last -e or --off-cpu, or of the default event, such as "
	 "'stack ~ serve*, dso != libc.so.6'; see 'perfsift list filter'",
	 CALLS(add_filter)},
	{0, "off-cpu", NULL,
	 "record waits too: their length, their stack, their cause and who ended them",
	 CALLS(add_waits), .age = WITH_WAITS},
	{0, "off-cpu-thresh", "MS", "waits shorter than this are added up by stack (default: 1)",
	 CALLS(set_wait_threshold), .age = WITH_WAITS},
	{0, "filter-engine", "auto|bpf|user",
	 "where filters run; auto is BPF where that is allowed", CHOICE(record.engine, engines)},
	{'c', "count", "N", "take a sample every N events", CALLS(set_period)},
	{'F', "freq", "HZ", "take this many samples a second, or max (default: 4000)",
	 CALLS(set_frequency)},
	{'g', "frame-pointers", NULL, "record call chains by frame pointer", CALLS(set_call_graph)},
	{0, "call-graph", "fp|dwarf[,SIZE]|full[,FRAMES]|lbr",
	 "record call chains this way; full gives whole stacks with no frame pointers",
	 CALLS(set_call_graph)},
	{0, "", "MODE", NULL, CALLS(configure_call_graph), .config = "call-graph.record-mode"},
	{0, "", "MODE", NULL, CALLS(configure_call_graph), .config = "*.call-graph"},
	{0, "", "BYTES", NULL, NUMBER(configured_dump_bytes, MAX_STACK_DUMP_BYTES),
	 .config = "call-graph.dump-size"},
	{0, "user-callchains", NULL, "leave the kernel's frames out of call chains",
	 SETS(record.user_callchains)},
	{0, "kernel-callchains", NULL, "leave the frames of user space out of call chains",
	 SETS(record.kernel_callchains)},
	{0, "sample-cpu", NULL, "record the CPU", ADDS(record.sample_type, PERF_SAMPLE_CPU)},
	{0, "all-cgroups", NULL, "record each sample's cgroup", SETS(record.all_cgroups)},
	{0, "all-user", NULL, "sample only user space", SETS(record.all_user)},
	{0, "all-kernel", NULL, "sample only the kernel", SETS(record.all_kernel)},
	{'m', "mmap-pages", "PAGES",
	 "the size of each buffer (default: by the rate and the size of samples)",
	 CALLS(set_ring_size)},
	{0, "jvm-map", NULL, "have each sampled JVM write the map of its code",
	 SETS(record.jvm_map)},
	{0, "no-bpf-event", NULL, "don't list the BPF programs that are loaded",
	 SETS(record.no_bpf_events)},
	{'r', "realtime", "PRIORITY", "empty the buffers at this priority of SCHED_FIFO",
	 NUMBER(record.realtime_priority, 99), .age = WITH_THE_ALIAS},
	{0, "pfm-events", "LIST", "the same as -e, which takes libpfm4's names too",
	 CALLS(add_events), .age = WITH_THE_ALIAS},
	{0, "num-thread-synthesize", "N", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{0, "proc-map-timeout", "MS", NULL, IGNORED, .age = WITH_THE_ALIAS},
	{},
};

const struct option further_sampling_table[] = {
	{'b', "branch-any", NULL, "record the last branches", CALLS(set_branches)},
	{'j', "branch-filter", "LIST", "record the last branches of these kinds",
	 CALLS(set_branches)},
	{0, "namespaces", NULL, "record changes of namespace", SETS(record.namespaces)},
	{},
};

static struct event_spec *find_other(const event_specs *events, const struct event_spec *spec,
				     const char *name)
{
	vec_each(other, events)
		if (other != spec && equal(other->name, name))
			return other;
	return NULL;
}

/* Waits come from one source, so there is one event of each kind, with all its filters. */
static void join_namesakes(event_specs *events)
{
	for (size_t i = events->count; i--;) {
		struct event_spec *spec = &events->items[i],
				  *other = find_other(events, spec, spec->name);

		if (!other || !(spec->made || (spec->is_trigger && !spec->filter)))
			continue;
		other->is_trigger |= spec->is_trigger;
		if (spec->filter) {
			scoped(memory) char *own = other->filter;

			other->filter =
				own ? xformat("%s, %s", own, spec->filter) : xstrdup(spec->filter);
		}
		event_specs_remove(events, i);
	}
}

static struct sift_error *settle_waits(struct sampling_settings *settings)
{
	event_specs *events = &settings->record.events;

	if (find_other(events, NULL, LONG_WAITS_EVENT) && !find_other(events, NULL, WAITS_EVENT))
		event_specs_add_made(events, MADE_WAITS);

	const struct event_spec *waits = find_other(events, NULL, WAITS_EVENT);
	struct event_spec *trigger = find_other(events, NULL, LONG_WAITS_EVENT);

	if (!waits)
		return settings->has_wait_threshold
			       ? error_usage("--off-cpu-thresh is for --off-cpu. Give that too")
			       : NULL;
	if (trigger && !trigger->filter && waits->filter)
		trigger->filter = xstrdup(waits->filter);
	if (!settings->has_wait_threshold)
		settings->record.wait_threshold_ns = DEFAULT_WAIT_THRESHOLD_NS;
	/* A thread waits in the C library, which seldom keeps frame pointers. */
	if (!settings->record.call_graph.kind)
		settings->record.call_graph.kind = CALL_GRAPH_FULL;
	vec_each(spec, events)
		if (spec->made && (spec->leader != NO_LEADER ||
				   event_specs_group_end(events, (size_t)(spec - events->items)) >
					   (size_t)(spec - events->items) + 1))
			return error_usage("no counter is behind " WAITS_EVENT
					   ", so it can't be in a group");
	return NULL;
}

/* It comes first. Beside waits it is a clock, so that the two are in one unit. */
static struct sift_error *supply_default_event(struct sampling_settings *settings)
{
	event_specs *events = &settings->record.events;
	const size_t others = events->count;

	if (settings->has_default_event || settings->names_events)
		return NULL;
	TRY(event_specs_parse(events,
			      find_other(events, NULL, WAITS_EVENT) ? "cpu-clock" : DEFAULT_EVENT));
	for (size_t i = others; i < events->count; i++)
		event_specs_move(events, i, i - others);
	return NULL;
}

struct sift_error *sampling_settle(struct sampling_settings *settings)
{
	struct record_options *record = &settings->record;

	if (record->period && record->frequency)
		return error_usage("-c and -F both set the rate. Give one of them");
	if (record->all_user && record->all_kernel)
		return error_usage(
			"--all-user and --all-kernel leave nothing to sample. Give one of them");
	if (record->user_callchains && record->kernel_callchains)
		return error_usage("--user-callchains and --kernel-callchains leave no frames. For "
				   "both halves, give neither");
	if (record->call_graph.kind == CALL_GRAPH_DWARF && !record->call_graph.size)
		record->call_graph.size = (uint32_t)settings->configured_dump_bytes;
	vec_each(spec, &record->events)
		if (spec->tool)
			return error_usage("'%s' can't be sampled. Use 'perfsift stat'",
					   spec->name);
	join_namesakes(&record->events);
	TRY(settle_waits(settings));
	return supply_default_event(settings);
}
