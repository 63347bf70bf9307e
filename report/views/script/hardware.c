/* The fields of a sample that come from the hardware: data sources, registers and branches. */
#include <inttypes.h>

#include "format/registers.h"
#include "replay/data_source.h"
#include "report/views/script/printer.h"

void script_print_data_src(struct out *out, uint64_t source)
{
	static const struct {
		const char *label;
		void (*print)(struct out *out, uint64_t source);
	} parts[] = {{" |OP ", data_source_print_operation}, {"|LVL ", data_source_print_level},
		     {"|SNP ", data_source_print_snoop},     {"|TLB ", data_source_print_tlb},
		     {"|LCK ", data_source_print_lock},	     {"|BLK ", data_source_print_blocked}};

	out_hex(out, source, 16);
	array_each(part, parts) {
		out_str(out, part->label);
		part->print(out, source);
	}
}

void script_print_registers(struct out *out, const char *architecture,
			    const struct registers *registers)
{
	uint64_t value;
	char name[REGISTER_NAME_BYTES];

	if (registers->abi)
		out_printf(out, " ABI:%" PRIu64 " ", registers->abi);
	for (unsigned int number = 0; number < 64; number++) {
		if (!registers_get(registers, number, &value))
			continue;
		register_name(name, architecture, number);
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
