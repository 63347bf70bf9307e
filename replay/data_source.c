#include "replay/data_source.h"

#include <inttypes.h>

#include "filter/filter.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The names of the bits that are set, from the lowest. False if there was none. */
static bool print_bits(struct out *out, uint64_t bits, const char *const *names,
		       const char *between)
{
	bool any = false;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1 && **names) {
			out_printf(out, "%s%s", any ? between : "", *names);
			any = true;
		}
	}
	return any;
}

static void print_first_bit(struct out *out, uint64_t bits, const char *const *names,
			    const char *otherwise)
{
	if (!print_bits(out, bits & -bits, names, ""))
		out_str(out, otherwise);
}

void data_source_print_level(struct out *out, uint64_t source)
{
	static const char *const levels[16] = {
		[1] = "L1",	  "L2",	 "L3",	"L4",	     "L2 MHB",	"Memory-side Cache",
		[8] = "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const hops[8] = {"",
					    "core, same node ",
					    "node, same socket ",
					    "socket, same board ",
					    "board ",
					    "",
					    "",
					    ""};
	uint64_t bits = source >> PERF_MEM_LVL_SHIFT, number = source >> PERF_MEM_LVLNUM_SHIFT & 15;
	const char *outcome = bits & PERF_MEM_LVL_HIT	 ? "hit"
			      : bits & PERF_MEM_LVL_MISS ? "miss"
							 : "N/A";

	if (levels[number])
		out_printf(out, "%s%s%s %s", source >> PERF_MEM_REMOTE_SHIFT & 1 ? "Remote " : "",
			   hops[source >> 43 & 7], levels[number], outcome);
	else if (print_bits(out, bits >> 3,
			    NAMES("L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)",
				  "Remote RAM (2 hops)", "Remote Cache (1 hop)",
				  "Remote Cache (2 hops)", "I/O", "Uncached"),
			    " or "))
		out_printf(out, " %s", outcome);
	else
		out_str(out, "N/A");
}

void data_source_print_operation(struct out *out, uint64_t source)
{
	print_first_bit(out, source & 0x1f, NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"), "No");
}

void data_source_print_snoop(struct out *out, uint64_t source)
{
	if (!print_bits(out, filter_snoop(source),
			NAMES("N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"), " or "))
		out_str(out, "N/A");
}

void data_source_print_tlb(struct out *out, uint64_t source)
{
	const uint64_t tlb = source >> PERF_MEM_TLB_SHIFT & 0x7f;

	if (!print_bits(out, tlb, NAMES("N/A", "", "", "L1", "L2", "Walker", "Fault"), " or "))
		out_str(out, "N/A");
	out_printf(out, "%s%s", tlb & PERF_MEM_TLB_HIT ? " hit" : "",
		   tlb & PERF_MEM_TLB_MISS ? " miss" : "");
}

void data_source_print_lock(struct out *out, uint64_t source)
{
	print_first_bit(out, source >> PERF_MEM_LOCK_SHIFT & 3, NAMES("N/A", "Yes"), "No");
}

void data_source_print_blocked(struct out *out, uint64_t source)
{
	const uint64_t blocked = source >> PERF_MEM_BLK_SHIFT & 7;

	print_bits(out, blocked & 1 || !blocked ? 1 : blocked, NAMES(" N/A", " Data", " Addr"), "");
}

void page_size_print(struct out *out, uint64_t bytes)
{
	const char *unit = "BKMG";

	for (; bytes >= KIB && unit[1]; unit++)
		bytes /= KIB;
	if (bytes)
		out_printf(out, "%" PRIu64 "%c", bytes, *unit);
	else
		out_str(out, "N/A");
}
