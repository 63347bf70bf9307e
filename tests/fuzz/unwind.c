/* The bytes are both the instructions of a frame's unwind rule and the stack that it runs on. */
#include "symbols/unwind/unwind.h"

#include <gelf.h>

#include "base/cleanup.h"
#include "format/bytes.h"
#include "tests/fuzz/targets.h"

#define CODE_BYTES 64
#define STACK_START 0x1000

static void add_frame_data(struct bytes *file, uint8_t return_address, const uint8_t *data,
			   size_t size)
{
	/* Version 1, no augmentation, code and data alignment of 1 and -8, and padding. */
	const uint8_t common[] = {1, 0, 1, 0x78, return_address, 0, 0, 0};

	bytes_u32(file, 4 + sizeof(common));
	bytes_u32(file, 0);
	bytes_add(file, common, sizeof(common));
	bytes_u32(file, (uint32_t)(20 + size));
	bytes_u32(file, 12 + sizeof(common));
	bytes_u64(file, 0);
	bytes_u64(file, CODE_BYTES);
	bytes_add(file, data, size);
	bytes_zeros(file, 32);
}

static void make_elf(struct bytes *file, bool is_arm, const uint8_t *data, size_t size)
{
	static const char names[16] = "\0.eh_frame";
	const size_t names_at = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Shdr);
	const Elf64_Ehdr header = {
		.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			    BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
		.e_type = ET_EXEC,
		.e_machine = is_arm ? EM_AARCH64 : EM_X86_64,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(header),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = 3,
		.e_shstrndx = 1};
	const Elf64_Shdr sections[] = {
		{},
		{.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = sizeof(names)},
		{.sh_name = 1,
		 .sh_type = SHT_PROGBITS,
		 .sh_offset = names_at + sizeof(names),
		 .sh_size = 44 + size}};

	bytes_add(file, &header, sizeof(header));
	bytes_add(file, sections, sizeof(sections));
	bytes_add(file, names, sizeof(names));
	add_frame_data(file, is_arm ? 30 : 16, data, size);
}

void fuzz_unwind(const uint8_t *data, size_t size)
{
	const struct architecture *architecture =
		architecture_find(size % 2 ? "aarch64" : "x86_64");
	scoped(bytes) struct bytes file = {};
	scoped(arena) struct arena arena = {};

	make_elf(&file, size % 2, data, size);
	elf_version(EV_CURRENT);

	Elf *elf = elf_memory((char *)file.data, file.size);
	Dwarf_CFI *cfi = dwarf_getcfi_elf(elf);
	struct unwind_state state = {.architecture = architecture,
				     .known = BIT(architecture->registers) - 1,
				     .stack = data,
				     .stack_start = STACK_START,
				     .stack_size = size};

	if (!cfi)
		abort();
	for (size_t i = 0; i < architecture->registers; i++)
		state.registers[i] = STACK_START + i;
	for (uint64_t address = 0; address < CODE_BYTES; address += CODE_BYTES / 4)
		unwind_step(&state, unwind_rule_compile(cfi, address, architecture, &arena));
	dwarf_cfi_end(cfi);
	elf_end(elf);
}
