/* The machines whose stacks we can unwind, on any host. */
#include "base/text.h"
#include "symbols/unwind/unwind_rule.h"

#include <elf.h>

static const struct architecture architectures[] = {
	{.name = "i386",
	 .elf_machine = EM_386,
	 .word_bytes = 4,
	 .registers = 9,
	 .stack_pointer = 4,
	 .frame_pointer = 5,
	 .return_address = 8,
	 .sampled_pc = 8,
	 .sampled = {0, 2, 3, 1, 7, 6, 4, 5, 8},
	 .code_mask = UINT32_MAX,
	 .of_32_bits = &architectures[0]},
	{.name = "x86_64",
	 .elf_machine = EM_X86_64,
	 .word_bytes = 8,
	 .registers = 17,
	 .stack_pointer = 7,
	 .frame_pointer = 6,
	 .return_address = 16,
	 .sampled_pc = 8,
	 .sampled = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8},
	 .code_mask = UINT64_MAX,
	 .of_32_bits = &architectures[0]},
	{.name = "aarch64",
	 .elf_machine = EM_AARCH64,
	 .word_bytes = 8,
	 .registers = 32,
	 .stack_pointer = 31,
	 .frame_pointer = 29,
	 .return_address = 30,
	 .sampled_pc = 32,
	 .sampled = {0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,
		     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
	 .code_mask = BIT(48) - 1,
	 .has_link_register = true},
};

const struct architecture *architecture_find(const char *name)
{
	const bool is_x86 = strlen(name) == strlen("i686") && *name == 'i' && ends_with(name, "86");

	array_each(architecture, architectures)
		if (equal(architecture->name, is_x86		     ? "i386"
					      : equal(name, "arm64") ? "aarch64"
								     : name))
			return architecture;
	return NULL;
}

const struct architecture *architecture_of_elf(uint16_t machine)
{
	array_each(architecture, architectures)
		if (architecture->elf_machine == machine)
			return architecture;
	return NULL;
}
