#include "format/attr_print.h"

#include <inttypes.h>

struct attr_printer {
	struct out *out;
	struct attr_style style;
};

/* `names` has one for each bit, from the lowest, with a blank after each. */
static void print_bits(const struct attr_printer *printer, const char *field, uint64_t bits,
		       const char *names)
{
	const char *separator = printer->style.equals;

	if (bits)
		out_printf(printer->out, ", %s", field);
	for (; *names; bits >>= 1) {
		size_t length = strcspn(names, " ");

		if (bits & 1) {
			out_printf(printer->out, "%s%.*s", separator, (int)length, names);
			separator = "|";
		}
		names += length + 1;
	}
}

static void print_number(const struct attr_printer *printer, const char *field, uint64_t value)
{
	if (value)
		out_printf(printer->out, ", %s%s%" PRIu64, field, printer->style.equals, value);
}

static void print_hex(const struct attr_printer *printer, const char *field, uint64_t value)
{
	if (value)
		out_printf(printer->out, ", %s%s%#" PRIx64, field, printer->style.equals, value);
}

static const char *type_name(uint32_t type, const struct meta *meta)
{
	static const char *const fixed[] = {"PERF_TYPE_HARDWARE", "software", "tracepoint",
					    "PERF_TYPE_HW_CACHE", "cpu",      "breakpoint"};
	struct cursor pmus = meta ? meta_feature(meta, FEATURE_PMU_MAPPINGS) : cursor_over(NULL, 0);

	for (uint32_t left = cursor_u32(&pmus); left && !pmus.overrun; left--) {
		uint32_t number = cursor_u32(&pmus);
		const char *name = cursor_string(&pmus);

		if (number == type)
			return name;
	}
	return type < ARRAY_SIZE(fixed) ? fixed[type] : NULL;
}

static void print_meaning(struct out *out, const char *prefix, const char *meaning)
{
	if (!meaning)
		return;
	out_printf(out, " (%s", prefix);
	out_safe_str(out, meaning);
	out_char(out, ')');
}

static void print_identity(const struct attr_printer *printer, const struct perf_event_attr *attr)
{
	const struct generic_event *generic = generic_event_find(attr->type, attr->config);
	const char *equals = printer->style.equals;

	out_printf(printer->out, "type%s%u", equals, attr->type);
	print_meaning(printer->out, "", type_name(attr->type, printer->style.meta));
	print_number(printer, "size", attr->size);
	out_printf(printer->out, ", config%s%#" PRIx64, equals, (uint64_t)attr->config);
	print_meaning(printer->out, generic ? "PERF_COUNT_" : "",
		      generic ? generic->constant : printer->style.tracepoint);
}

#define NUMBER(field) print_number(printer, #field, attr->field)

static void print_flags(const struct attr_printer *printer, const struct perf_event_attr *attr)
{
	NUMBER(disabled), NUMBER(inherit), NUMBER(pinned), NUMBER(exclusive), NUMBER(exclude_user);
	NUMBER(exclude_kernel), NUMBER(exclude_hv), NUMBER(exclude_idle), NUMBER(mmap),
		NUMBER(comm);
	NUMBER(freq), NUMBER(inherit_stat), NUMBER(enable_on_exec), NUMBER(task), NUMBER(watermark);
	NUMBER(precise_ip), NUMBER(mmap_data), NUMBER(sample_id_all), NUMBER(exclude_host);
	NUMBER(exclude_guest), NUMBER(exclude_callchain_kernel), NUMBER(exclude_callchain_user);
	NUMBER(mmap2), NUMBER(comm_exec), NUMBER(use_clockid), NUMBER(context_switch);
	NUMBER(write_backward), NUMBER(namespaces), NUMBER(ksymbol), NUMBER(bpf_event);
	NUMBER(aux_output), NUMBER(cgroup), NUMBER(text_poke), NUMBER(build_id);
	NUMBER(inherit_thread), NUMBER(remove_on_exec), NUMBER(sigtrap);
}

void attr_print(const struct attr *whole, struct attr_style style, struct out *out)
{
	const struct attr_printer *printer = &(struct attr_printer){out, style};
	const struct perf_event_attr *attr = &whole->is;

	print_identity(printer, attr);
	print_number(printer, "{ sample_period, sample_freq }", attr->sample_period);
	print_bits(
		printer, "sample_type", attr->sample_type,
		"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK "
		"REGS_USER "
		"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
		"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT ");
	print_bits(printer, "read_format", attr->read_format,
		   "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST ");
	print_flags(printer, attr);
	print_number(printer, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	NUMBER(bp_type);
	print_hex(printer, "{ bp_addr, config1 }", attr->config1);
	print_hex(printer, "{ bp_len, config2 }", attr->config2);
	print_bits(printer, "branch_sample_type", attr->branch_sample_type,
		   "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND "
		   "CALL_STACK "
		   "IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS ");
	print_hex(printer, "sample_regs_user", attr->sample_regs_user);
	NUMBER(sample_stack_user);
	print_number(printer, "clockid", (uint32_t)attr->clockid);
	print_hex(printer, "sample_regs_intr", attr->sample_regs_intr);
	NUMBER(aux_watermark), NUMBER(sample_max_stack), NUMBER(aux_sample_size);
	print_hex(printer, "config3", attr_config3(whole));
}
