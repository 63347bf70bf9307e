#include "record/sample/configure.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "format/coverage.h"

#define DEFAULT_FREQUENCY 4000
#define DEFAULT_STACK_DUMP_BYTES 8192
#define DEFAULT_UNWOUND_FRAMES 2048
#define MIN_RING_BYTES (512 * KIB)
#define MAX_RING_BYTES (32 * MIB)
#define STALL_MS 250
/* Guesses, for events whose rate depends on the workload. */
#define SOFTWARE_EVENTS_PER_S 300000
#define CALL_CHAIN_BYTES 256
/* The kernel's unwinder sends whole dumps only for the moments that a table takes. */
#define MESSAGE_BYTES 4096

uint64_t all_registers(void)
{
#if defined(__x86_64__)
	return 0xff0fff; /* the segment registers DS to GS can't be sampled */
#elif defined(__aarch64__)
	return BIT(33) - 1;
#else
	return 0;
#endif
}

/* It holds the caller of a function that calls no other, which frame pointers skip. */
static uint64_t link_register(void)
{
#if defined(__aarch64__)
	return BIT(30);
#else
	return 0;
#endif
}

static bool counts_occurrences(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

static struct sift_error *set_rate(struct event_spec *spec, const struct record_options *options)
{
	struct perf_event_attr *attr = &spec->attr.is;
	bool each_hit = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
	uint64_t most = (uint64_t)read_setting_number("/proc/sys/kernel/perf_event_max_sample_rate",
						      DEFAULT_FREQUENCY);

	if (!spec->has_rate && spec->is_trigger && counts_occurrences(attr)) {
		attr->sample_period = 1;
	} else if (!spec->has_rate) {
		attr->freq = !options->period && (options->frequency || !each_hit);
		attr->sample_period = attr->freq
					      ? options->frequency ?: MIN(DEFAULT_FREQUENCY, most)
					      : MAX(options->period, 1);
	}
	/* The kernel would lengthen it too, but go on giving each sample the period that was asked
	 * for. */
	if (attr_is_clock(attr) && !attr->freq && attr->sample_period &&
	    attr->sample_period < SHORTEST_TIMER_NS) {
		attr->sample_period = SHORTEST_TIMER_NS;
		if (!options->quiet)
			remark(&options->target.remarks,
			       "sampling '%s' every %d ns, which is the shortest period that a "
			       "clock can have",
			       spec->name, SHORTEST_TIMER_NS);
	}
	if (attr->freq && attr->sample_freq > most) {
		if (attr->sample_freq != MAX_FREQUENCY && options->strict_frequency)
			return error_new("%" PRIu64
					 " Hz is more than the kernel's limit of %" PRIu64
					 ". Lower -F, raise kernel.perf_event_max_sample_rate, or "
					 "leave out --strict-freq",
					 (uint64_t)attr->sample_freq, most);
		if (attr->sample_freq != MAX_FREQUENCY && !options->quiet)
			remark(&options->target.remarks,
			       "sampling '%s' at %" PRIu64 " Hz, which is the kernel's limit "
			       "(kernel.perf_event_max_sample_rate)",
			       spec->name, most);
		attr->sample_freq = most;
	}
	if (options->no_samples)
		attr->freq = attr->sample_period = 0;
	return NULL;
}

uint32_t call_graph_frames(uint32_t asked)
{
	return asked ? MIN(asked, MAX_UNWOUND_FRAMES) : DEFAULT_UNWOUND_FRAMES;
}

static struct sift_error *set_call_graph(struct event_spec *spec, struct call_graph call_graph,
					 const struct record_options *options)
{
	struct perf_event_attr *attr = &spec->attr.is;

	if (call_graph.kind <= CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Some kernels refuse an ordinary user the kernel's half even of a sample that has none. */
	attr->exclude_callchain_kernel = options->user_callchains || attr->exclude_kernel;
	attr->exclude_callchain_user = options->kernel_callchains;
	if (call_graph.kind == CALL_GRAPH_FP && call_graph.size)
		attr->sample_max_stack = (uint16_t)call_graph.size;
	if (call_graph.kind == CALL_GRAPH_FP && !options->kernel_callchains)
		attr->sample_regs_user |= link_register();
	if (call_graph.kind == CALL_GRAPH_LBR)
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	if ((call_graph.kind != CALL_GRAPH_DWARF && call_graph.kind != CALL_GRAPH_FULL) ||
	    options->kernel_callchains)
		return NULL;
	if (!all_registers())
		return error_new("--call-graph dwarf and full are for x86-64 and arm64. Use fp");
	if (call_graph.kind == CALL_GRAPH_FULL) {
		spec->unwound_frames = call_graph_frames(attr->sample_max_stack ?: call_graph.size);
		attr->sample_max_stack = 0;
		call_graph.size = MAX_STACK_DUMP_BYTES;
	}
	/* The chain of user space is left in: see format/spare_chain.h. */
	attr->sample_type |= PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = all_registers();
	attr->sample_stack_user =
		(uint32_t)align_up(call_graph.size ?: DEFAULT_STACK_DUMP_BYTES, 8);
	return NULL;
}

static void set_common(struct perf_event_attr *attr, const struct record_options *options,
		       const struct target *target)
{
	attr->sample_type |=
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (target->kind == TARGET_CPUS || options->target.cpus ||
	    options->sample_type & PERF_SAMPLE_CPU)
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			     PERF_FORMAT_ID | FORMAT_LOST;
	attr->disabled = attr->sample_id_all = attr->use_clockid = 1;
	attr->clockid = options->clock;
	attr->inherit = target->kind != TARGET_CPUS && !options->target.no_inherit;
	attr->enable_on_exec = target->kind == TARGET_COMMAND;
}

static void set_fields(struct event_spec *spec, uint64_t asked)
{
	struct perf_event_attr *attr = &spec->attr.is;

	attr->sample_type |= asked & ~(uint64_t)PERF_SAMPLE_ID;
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_WEIGHT;
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
	if (attr->sample_regs_intr)
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	/* With this field, the kernel samples every occurrence of such an event, whatever its
	 * period. */
	if (counts_occurrences(attr) && !attr->freq && attr->sample_period > 1)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
}

/* Under :S only the leader samples, and each sample carries the counts of the whole group. */
static void set_group_reading(struct event_spec *spec)
{
	struct perf_event_attr *attr = &spec->attr.is;

	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format |= PERF_FORMAT_GROUP;
	attr->inherit = 0;
	if (spec->leader != NO_LEADER)
		attr->freq = attr->sample_period = 0;
}

struct sift_error *configure_event(struct event_spec *spec, const struct sieve *sieve,
				   const struct record_options *options,
				   const struct target *target)
{
	struct perf_event_attr *attr = &spec->attr.is;
	struct call_graph call_graph =
		spec->call_graph.kind ? spec->call_graph : options->call_graph;

	set_common(attr, options, target);
	TRY(set_rate(spec, options));
	attr->inherit_stat = options->counts_threads;
	attr->enable_on_exec &= !options->target.delay_ms;
	attr->branch_sample_type = attr->branch_sample_type ?: options->branch_sample_type;
	attr->sample_regs_user = options->user_registers;
	attr->sample_regs_intr = options->interrupt_registers;
	if (options->all_user || options->all_kernel) {
		attr->exclude_kernel = options->all_user;
		attr->exclude_user = options->all_kernel;
		spec->has_modes = true;
	}
	call_graph.size = spec->call_graph.size ?: call_graph.size;
	TRY(set_call_graph(spec, call_graph, options));
	set_fields(spec, options->sample_type | (options->all_cgroups ? PERF_SAMPLE_CGROUP : 0));

	const uint64_t unfiltered = attr->sample_type;

	set_fields(spec, sieve->filter.sample_type);
	if (!options->quiet)
		sieve_tell_fields(sieve, spec, attr->sample_type & ~unfiltered,
				  &options->target.remarks);
	if (spec->reads_group)
		set_group_reading(spec);
	return NULL;
}

struct attr configure_as_written(const struct event_spec *spec,
				 const struct record_options *options)
{
	struct attr written = spec->attr;

	if (!spec->unwound_frames)
		return written;
	written.is.sample_regs_user &= spec->made ? 0 : options->user_registers;
	written.is.sample_type &=
		~(uint64_t)(PERF_SAMPLE_STACK_USER |
			    (written.is.sample_regs_user ? 0 : PERF_SAMPLE_REGS_USER));
	written.is.sample_stack_user = 0;
	return written;
}

void configure_output(struct event_spec *spec, const struct perf_event_attr *sampled)
{
	/* A LOST record has the trailer of whichever event writes next, so the two must be alike.
	 */
	const uint64_t trailer = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				 PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;

	spec->name = xstrdup("bpf-output");
	spec->attr.is = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = (sampled->sample_type & trailer) | PERF_SAMPLE_RAW,
		.read_format = sampled->read_format & FORMAT_LOST,
		.sample_id_all = 1,
		.use_clockid = sampled->use_clockid,
		.clockid = sampled->clockid,
	};
}

void configure_waits(struct event_spec *spec, const struct record_options *options,
		     struct call_graph call_graph)
{
	struct perf_event_attr *attr = &spec->attr.is;

	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			    PERF_SAMPLE_WEIGHT_STRUCT;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			    PERF_FORMAT_ID | FORMAT_LOST;
	attr->sample_period = attr->sample_id_all = attr->use_clockid = 1;
	attr->clockid = options->clock;
	attr->exclude_kernel = options->all_user || options->user_callchains;
	attr->exclude_callchain_user = options->kernel_callchains;
	if (call_graph.kind == CALL_GRAPH_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (call_graph.kind != CALL_GRAPH_FULL || options->kernel_callchains)
		return;
	spec->unwound_frames = call_graph_frames(call_graph.size);
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = all_registers();
	attr->sample_stack_user = MAX_STACK_DUMP_BYTES;
}

struct sift_error *configure_switches(struct event_spec *spec, const struct record_options *options,
				      const struct target *target, struct call_graph call_graph)
{
	struct perf_event_attr *attr = &spec->attr.is;

	spec->name = xstrdup("context-switches");
	set_common(attr, options, target);
	attr->sample_period = attr->context_switch = attr->task = attr->comm = 1;
	attr->enable_on_exec &= !options->target.delay_ms;
	TRY(set_call_graph(spec, call_graph, options));
	set_fields(spec, PERF_SAMPLE_CPU);
	return NULL;
}

void configure_dummy(struct event_spec *spec, const struct record_options *options,
		     const struct target *target)
{
	spec->name = xstrdup("dummy:u");
	set_common(&spec->attr.is, options, target);
	spec->attr.is.sample_period = 1;
	spec->attr.is.exclude_kernel = spec->attr.is.exclude_hv = 1;
}

void configure_side_band_tracepoint(struct event_spec *spec,
				    const struct perf_event_attr *side_band)
{
	spec->attr.is = (struct perf_event_attr){
		.type = spec->attr.is.type,
		.config = spec->attr.is.config,
		.sample_period = 1,
		.sample_type = side_band->sample_type | PERF_SAMPLE_RAW,
		.read_format = side_band->read_format,
		.disabled = 1,
		.inherit = side_band->inherit,
		.enable_on_exec = side_band->enable_on_exec,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = side_band->clockid,
	};
}

void configure_side_band(struct record_options *options, const struct target *target)
{
	uint64_t sampled = 0;

	vec_each(spec, &options->events)
		sampled |= configure_as_written(spec, options).is.sample_type;

	struct event_spec *spec =
		event_specs_add(&options->events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	struct perf_event_attr *attr = &spec->attr.is;

	configure_dummy(spec, options, target);
	attr->mmap = attr->mmap2 = attr->build_id = attr->comm = attr->comm_exec = attr->task = 1;
	/* perf's unwinder finds a library by its first map, which holds no code. */
	attr->mmap_data = (sampled & (PERF_SAMPLE_ADDR | PERF_SAMPLE_STACK_USER)) != 0;
	attr->cgroup = (sampled & PERF_SAMPLE_CGROUP) != 0;
	attr->ksymbol = 1;
	attr->context_switch = options->switch_events;
	attr->namespaces = options->namespaces;
	/* A container's files can be opened only while it lives, so hear of each map at once. */
	attr->watermark = options->save_objects;
	attr->wakeup_watermark = options->save_objects;
}

size_t configure_sample_bytes(const struct perf_event_attr *attr)
{
	size_t words = count_bits(attr->sample_type) + count_bits(attr->sample_regs_user) +
		       count_bits(attr->sample_regs_intr);

	return words * sizeof(uint64_t) + attr->sample_stack_user +
	       (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? CALL_CHAIN_BYTES : 0);
}

size_t configure_ring_pages(const struct perf_event_attr *attr, bool has_messages)
{
	const size_t sample_bytes =
		configure_sample_bytes(attr) + (has_messages ? MESSAGE_BYTES : 0);
	uint64_t per_second = counts_occurrences(attr) ? SOFTWARE_EVENTS_PER_S : NS_PER_S;
	uint64_t rate = attr->freq ? attr->sample_freq : per_second / MAX(attr->sample_period, 1);
	uint64_t wanted = MIN(rate, NS_PER_S) * sample_bytes * STALL_MS / 1000;
	size_t bytes = MIN_RING_BYTES;

	while (bytes < wanted && bytes < MAX_RING_BYTES)
		bytes *= 2;
	return bytes / (size_t)getpagesize();
}
