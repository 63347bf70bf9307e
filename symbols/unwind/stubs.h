/*
 * Rules for code that no compiler wrote, and that so may have no CFI: a linker's PLT, and the
 * kernel's signal trampoline on arm64. They are told from the instructions.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/brief_rule.h"

/* Each section's rows are in order. Stubs of a kind that we don't know get none. */
void stubs_plt_rows(const struct elf_file *file, const struct architecture *architecture,
		    struct address_range wanted, struct row_sink sink);

/*
 * In arm64's trampoline, the stack pointer is at a siginfo and a ucontext. This is where they hold
 * a register: x0 to x30, sp and pc, in the order of DWARF's numbers.
 */
#define ARM64_PC 32
#define ARM64_SIGNAL_OFFSET(number) (312 + 8 * (number))

/*
 * That trampoline, from the byte before it, as its start is a return address; or an empty range.
 * The CFI that old kernels give it is not to be used: it skips the interrupted function.
 */
struct address_range stubs_find_sigreturn(const struct elf_file *file,
					  const struct architecture *architecture);
struct brief_rule stubs_sigreturn_rule(const struct architecture *architecture);
