/* The inside of an unwind rule. */
#pragma once

#include "symbols/unwind/unwind.h"

/* With no operations, it is `offset` from a register or from the CFA. */
struct formula {
	const Dwarf_Op *operations;
	uint32_t count;
	uint32_t number; /* of the register that it gives, or that the CFA is based on */
	uint64_t offset;
	bool is_value; /* that sum is the register itself, and not where it was saved */
};

struct unwind_rule {
	struct unwind_traits traits;
	const struct architecture *architecture; /* NULL: any */
	uint8_t pc_register; /* if not 0: the caller goes on there, and not at the return address */
	uint32_t saved_count;
	struct formula cfa, saved[];
};

/* NULL if we can't unwind it. */
const struct architecture *architecture_of_elf(uint16_t machine);
