/* The fields of a sample that come from the hardware: data sources, registers and branches. */
#include <inttypes.h>

#include "base/text.h"
#include "filter/filter.h"
#include "report/views/script/printer.h"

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

static void print_level(struct out *out, uint64_t source)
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

void script_print_data_src(struct out *out, uint64_t source)
{
	uint64_t tlb = source >> PERF_MEM_TLB_SHIFT & 0x7f,
		 blocked = source >> PERF_MEM_BLK_SHIFT & 7;

	out_hex(out, source, 16);
	out_str(out, " |OP ");
	print_first_bit(out, source & 0x1f, NAMES("N/A", "LOAD", "STORE", "PFETCH", "EXEC"), "No");
	out_str(out, "|LVL ");
	print_level(out, source);
	out_str(out, "|SNP ");
	if (!print_bits(out, filter_snoop(source),
			NAMES("N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"), " or "))
		out_str(out, "N/A");
	out_str(out, "|TLB ");
	if (!print_bits(out, tlb, NAMES("N/A", "", "", "L1", "L2", "Walker", "Fault"), " or "))
		out_str(out, "N/A");
	out_printf(out, "%s%s|LCK ", tlb & PERF_MEM_TLB_HIT ? " hit" : "",
		   tlb & PERF_MEM_TLB_MISS ? " miss" : "");
	print_first_bit(out, source >> PERF_MEM_LOCK_SHIFT & 3, NAMES("N/A", "Yes"), "No");
	out_str(out, "|BLK ");
	print_bits(out, blocked & 1 || !blocked ? 1 : blocked, NAMES(" N/A", " Data", " Addr"), "");
}

static void name_register(char *name, size_t size, const char *architecture, unsigned int number)
{
	static const char *const x86[] = {"AX", "BX",	 "CX", "DX", "SI", "DI", "BP", "SP",
					  "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS"};
	static const char *const arm64[] = {"lr", "sp", "pc"};

	if (starts_with(architecture, "x86") || ends_with(architecture, "86")) {
		if (number < ARRAY_SIZE(x86))
			snprintf(name, size, "%s", x86[number]);
		else if (number < 32)
			snprintf(name, size, "R%u", number - 8);
		else
			snprintf(name, size, "XMM%u", (number - 32) / 2);
	} else if (equal(architecture, "aarch64") && number - 30 < ARRAY_SIZE(arm64)) {
		snprintf(name, size, "%s", arm64[number - 30]);
	} else {
		snprintf(name, size, "%c%u", equal(architecture, "aarch64") ? 'x' : 'r', number);
	}
}

void script_print_registers(struct out *out, const char *architecture,
			    const struct registers *registers)
{
	uint64_t value;
	char name[16];

	if (registers->abi)
		out_printf(out, " ABI:%" PRIu64 " ", registers->abi);
	for (unsigned int number = 0; number < 64; number++) {
		if (!registers_get(registers, number, &value))
			continue;
		name_register(name, sizeof(name), architecture, number);
		out_printf(out, "%5s:0x%" PRIx64 " ", name, value);
	}
}

void script_print_branch_flags(struct out *out, const struct branch *branch)
{
	static const char *const kinds[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", ""};
	static const char *const new_kinds[16] = {"FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
						  "ARCH_1",	"ARCH_2",     "ARCH_3",
						  "ARCH_4",	"ARCH_5"};
	static const char *const speculation[] = {"-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						  "SPEC_CORRECT_PATH"};

	out_printf(out, "/%c/%c/%c/%u/%s/%s ",
		   branch->predicted	  ? 'P'
		   : branch->mispredicted ? 'M'
					  : '-',
		   branch->in_transaction ? 'X' : '-', branch->aborted ? 'A' : '-',
		   (unsigned int)branch->cycles,
		   branch->kind == 15 ? new_kinds[branch->new_kind] ?: "" : kinds[branch->kind],
		   speculation[branch->speculation]);
}
