/* The sort keys that are facets: of tracepoints, of branches, and of accesses to memory. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/data_source.h"
#include "report/profile/sources.h"
#include "report/views/table/keys.h"

#define CACHE_LINE_BYTES 64
#define WEIGHTS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

/* Defines a function for the table whose body sees `out`, `hit` and `subject`. */
#define FACET(name)                                                                                \
	static void name##_of(struct out *out, const struct hit *hit,                              \
			      const struct facet_subject *subject);                                \
	static void name(struct out *out, const struct facet_subject *subject)                     \
	{                                                                                          \
		name##_of(out, subject->hit, subject);                                             \
	}                                                                                          \
	static void name##_of(struct out *out, __attribute__((unused)) const struct hit *hit,      \
			      __attribute__((unused)) const struct facet_subject *subject)

FACET(print_socket)
{
	if (hit_socket(hit) < 0)
		out_str(out, "N/A");
	else
		out_zero_padded(out, (uint64_t)hit_socket(hit), 3);
}

FACET(print_parent)
{
	out_str(out, subject->parent ? subject->parent->raw : "[other]");
}

FACET(print_trace)
{
	scoped(strings) string_vec names = {};
	bool is_string;

	if (hit->event->attr.is.type != PERF_TYPE_TRACEPOINT)
		out_str(out, "N/A");
	else if (subject->facet->is_raw)
		tracepoints_list_fields(hit_tracepoints(hit), hit->event, &names);
	else
		out_str(out, hit_trace_text(hit));
	vec_each(name, &names) {
		out_printf(out, "%s%s=", out->size ? " " : "", *name);
		tracepoints_print_field(hit_tracepoints(hit), &hit->sample, *name, out, &is_string);
	}
}

/* Where the tracepoint's own text has "name=value", that may have words for a number. */
void facet_print_field(struct out *out, const struct facet_subject *subject)
{
	const struct facet *facet = subject->facet;
	const struct hit *hit = subject->hit;
	bool is_string;

	if ((facet->event &&
	     !tracepoints_is_called(hit_tracepoints(hit), hit->event, facet->event)) ||
	    !tracepoints_print_field(hit_tracepoints(hit), &hit->sample, facet->field, out,
				     &is_string)) {
		out_str(out, "N/A");
		return;
	}

	const char *text = is_string || facet->is_raw ? "" : hit_trace_text(hit);

	for (const char *at = text; (at = strstr(at, facet->field)); at++) {
		const char *value = at + strlen(facet->field);

		if (*value == '=' && (at == text || at[-1] == ' ')) {
			out->size = 0;
			out_bytes(out, value + 1, strcspn(value + 1, " "));
			return;
		}
	}
}

static void print_binary_at(struct out *out, const struct hit *hit, uint64_t address)
{
	const struct binary *binary = context_locate_anywhere(&hit->context, address).binary;

	out_str(out, binary ? binary->short_name->raw : "[unknown]");
}

static void print_symbol_at(struct out *out, const struct hit *hit, uint64_t address,
			    bool with_offset)
{
	const struct location at = context_locate_anywhere(&hit->context, address);

	print_symbol_cell(out, at.is_kernel, at.function ? at.function->raw : NULL,
			  at.binary ? at.offset : address);
	if (at.function && with_offset)
		out_printf(out, "+0x%x", at.function_offset);
}

static void print_line_at(struct out *out, const struct hit *hit, uint64_t address)
{
	const struct location at = context_locate_anywhere(&hit->context, address);

	source_line_print(
		out, at.binary ? resolver_line(hit->context.resolver, &at) : (struct source_line){},
		at.binary, at.address);
}

/* Without a name, an offset in anonymous memory would say nothing. */
static void print_datum(struct out *out, const struct hit *hit, uint64_t address)
{
	const struct location at = context_locate_anywhere(&hit->context, address);

	if (at.function)
		print_symbol_at(out, hit, address, at.function_offset);
	else
		print_symbol_cell(out, at.is_kernel, NULL, address);
}

// clang-format off
FACET(dso_from) { print_binary_at(out, hit, subject->branch->from); }
FACET(dso_to) { print_binary_at(out, hit, subject->branch->to); }
FACET(symbol_from) { print_symbol_at(out, hit, subject->branch->from, false); }
FACET(symbol_to) { print_symbol_at(out, hit, subject->branch->to, false); }
FACET(addr_from) { print_symbol_at(out, hit, subject->branch->from, true); }
FACET(addr_to) { print_symbol_at(out, hit, subject->branch->to, true); }
FACET(srcline_from) { print_line_at(out, hit, subject->branch->from); }
FACET(srcline_to) { print_line_at(out, hit, subject->branch->to); }
FACET(in_transaction) { out_str(out, subject->branch->in_transaction ? "T" : "."); }
FACET(aborted) { out_str(out, subject->branch->aborted ? "A" : "."); }

FACET(level) { data_source_print_level(out, hit->sample.data_src); }
FACET(operation) { data_source_print_operation(out, hit->sample.data_src); }
FACET(snoop) { data_source_print_snoop(out, hit->sample.data_src); }
FACET(tlb) { data_source_print_tlb(out, hit->sample.data_src); }
FACET(locked) { data_source_print_lock(out, hit->sample.data_src); }
FACET(blocked) { data_source_print_blocked(out, hit->sample.data_src); }
FACET(datum) { print_datum(out, hit, hit->sample.addr); }
FACET(cache_line) { print_datum(out, hit, hit->sample.addr & -(uint64_t)CACHE_LINE_BYTES); }
FACET(data_object) { print_binary_at(out, hit, hit->sample.addr); }
FACET(data_address) { out_printf(out, "%#" PRIx64, hit->sample.addr); }
FACET(physical_address) { out_printf(out, "%#" PRIx64, hit->sample.phys_addr); }
FACET(data_page_size) { page_size_print(out, hit->sample.data_page_size); }
FACET(code_page_size) { page_size_print(out, hit->sample.code_page_size); }
FACET(weight) { out_u64(out, hit->sample.weight, 0); }
FACET(latency) { out_u64(out, hit->sample.weight2, 0); }
FACET(retire_latency) { out_u64(out, hit->sample.weight3, 0); }
// clang-format on

static void mispredicted(struct out *out, const struct facet_subject *subject)
{
	out_str(out, subject->branch->predicted	     ? "N"
		     : subject->branch->mispredicted ? "Y"
						     : "N/A");
}

static void branch_cycles(struct out *out, const struct facet_subject *subject)
{
	if (subject->branch->cycles)
		out_u64(out, subject->branch->cycles, 0);
	else
		out_char(out, '-');
}

#define KEY(name, alias, heading, print, needs)                                                    \
	name, alias, heading, DETAIL_FACETS, .facet = (print), .sample_type = (needs)
#define OF_BRANCH(name, heading, print) KEY(name, NULL, heading, print, PERF_SAMPLE_BRANCH_STACK)
#define OF_SOURCE(name, heading, print) KEY(name, NULL, heading, print, PERF_SAMPLE_DATA_SRC)
#define OF_ADDRESS(name, heading, print) KEY(name, NULL, heading, print, PERF_SAMPLE_ADDR)
/* The default order of --mem-mode has these whether they were recorded or not. */
#define OF_WEIGHT(name, alias, heading, print)                                                     \
	KEY(name, alias, heading, print, WEIGHTS | PERF_SAMPLE_DATA_SRC), .is_number = true

const struct sort_key facet_keys[] = {
	{KEY("socket", NULL, "Socket", print_socket, PERF_SAMPLE_CPU), .is_number = true},
	{KEY("parent", NULL, "Parent symbol", print_parent, PERF_SAMPLE_CALLCHAIN)},
	{KEY("trace", NULL, "Trace output", print_trace, PERF_SAMPLE_RAW)},

	{OF_BRANCH("dso_from", "Source Shared Object", dso_from)},
	{OF_BRANCH("dso_to", "Target Shared Object", dso_to)},
	{OF_BRANCH("symbol_from", "Source Symbol", symbol_from)},
	{OF_BRANCH("symbol_to", "Target Symbol", symbol_to)},
	{OF_BRANCH("addr_from", "Source Address", addr_from)},
	{OF_BRANCH("addr_to", "Target Address", addr_to)},
	{OF_BRANCH("srcline_from", "From Source:Line", srcline_from)},
	{OF_BRANCH("srcline_to", "To Source:Line", srcline_to)},
	{OF_BRANCH("mispredict", "Branch Mispredicted", mispredicted)},
	{OF_BRANCH("in_tx", "Branch in transaction", in_transaction)},
	{OF_BRANCH("abort", "Transaction abort", aborted)},
	{OF_BRANCH("cycles", "Basic Block Cycles", branch_cycles), .is_number = true},

	{OF_SOURCE("mem", "Memory access", level)},
	{OF_SOURCE("op", "Memory Op", operation)},
	{OF_SOURCE("snoop", "Snoop", snoop)},
	{OF_SOURCE("tlb", "TLB access", tlb)},
	{OF_SOURCE("locked", "Locked", locked)},
	{OF_SOURCE("blocked", "Blocked", blocked)},
	{OF_ADDRESS("symbol_daddr", "Data Symbol", datum)},
	{OF_ADDRESS("dso_daddr", "Data Object", data_object)},
	{OF_ADDRESS("dcacheline", "Data Cacheline", cache_line)},
	{OF_ADDRESS("addr", "Address", data_address)},
	{KEY("phys_daddr", NULL, "Data Physical Address", physical_address, PERF_SAMPLE_PHYS_ADDR)},
	{KEY("data_page_size", NULL, "Data Page Size", data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE)},
	{KEY("code_page_size", NULL, "Code Page Size", code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE)},
	{OF_WEIGHT("local_weight", NULL, "Local Weight", weight)},
	{OF_WEIGHT("weight", NULL, "Weight", weight), .is_total = true},
	{OF_WEIGHT("local_ins_lat", NULL, "Local INSTR Latency", latency)},
	{OF_WEIGHT("ins_lat", NULL, "INSTR Latency", latency), .is_total = true},
	{OF_WEIGHT("local_p_stage_cyc", "local_retire_lat", "Local Retire Latency",
		   retire_latency)},
	{OF_WEIGHT("p_stage_cyc", "retire_lat", "Retire Latency", retire_latency),
	 .is_total = true},
	{},
};
