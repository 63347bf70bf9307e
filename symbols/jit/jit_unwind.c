/*
 * Unwind rules for JIT code: from the .eh_frame that a jitdump has for it, or from one that we
 * know for code of that kind. libdw reads only ELF, so each is wrapped in a small file in memory.
 */
#include <dwarf.h>
#include <endian.h>

#include "base/text.h"
#include "format/bytes.h"
#include "symbols/image.h"

/* Where the code is in that file. Its frames refer to it only by their distance. */
#define CODE_ADDRESS 0x10000
#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

#define AFTER(bytes) (DW_CFA_advance_loc | (bytes))
#define FRAME_SIZE(bytes) DW_CFA_def_cfa_offset, (bytes)
#define SAVED(number, words_below_cfa) (DW_CFA_offset | (number)), (words_below_cfa)
#define RESTORED(number) (DW_CFA_restore | (number))

enum {
	X86_RBP = 6,
	X86_RIP = 16,
	ARM_FP = 29,
	ARM_LR = 30,
};

#define X86_ENTRY FRAME_SIZE(8), SAVED(X86_RIP, 1)
/* sub $8,%rsp; call *%rcx; add $8,%rsp; ret. It leaves %rbp alone, so it has no frame to follow. */
#define X86_BARE AFTER(4), FRAME_SIZE(16), AFTER(6), FRAME_SIZE(8)
/* push %rbp; mov %rsp,%rbp; call *%rcx; pop %rbp; ret */
#define X86_FRAMED                                                                                 \
	AFTER(1), FRAME_SIZE(16), SAVED(X86_RBP, 2), AFTER(6), FRAME_SIZE(8), RESTORED(X86_RBP)
/* stp x29,x30,[sp,#-16]!; mov x29,sp; blr x3; ldp x29,x30,[sp],#16; ret */
#define ARM_FRAMED                                                                                 \
	AFTER(4), FRAME_SIZE(16), SAVED(ARM_FP, 2), SAVED(ARM_LR, 1), AFTER(12), FRAME_SIZE(0),    \
		RESTORED(ARM_FP), RESTORED(ARM_LR)

/*
 * Python calls each function through a copy of one trampoline, whose size tells which it is. With
 * branch protection, one more instruction comes first, and on Arm perhaps one before the return.
 */
static const struct trampoline {
	uint16_t machine;
	uint8_t size;
	uint8_t program[24]; /* the zeros at its end do nothing */
} trampolines[] = {
	{EM_X86_64, 11, {X86_ENTRY, X86_BARE}},
	{EM_X86_64, 15, {X86_ENTRY, AFTER(4), X86_BARE}},
	{EM_X86_64, 8, {X86_ENTRY, X86_FRAMED}},
	{EM_X86_64, 12, {X86_ENTRY, AFTER(4), X86_FRAMED}},
	{EM_AARCH64, 20, {ARM_FRAMED}},
	{EM_AARCH64, 24, {AFTER(4), ARM_FRAMED}},
	{EM_AARCH64, 28, {AFTER(4), ARM_FRAMED}},
};

static const struct trampoline *trampoline_of(const struct jit_code *code, uint16_t machine)
{
	if (!starts_with(code->symbol.mangled, "py::"))
		return NULL;
	array_each(trampoline, trampolines)
		if (trampoline->machine == machine && trampoline->size == code->symbol.size)
			return trampoline;
	return NULL;
}

static void add_trampoline_frames(struct bytes *frames, const struct trampoline *trampoline,
				  const struct architecture *architecture)
{
	/* Version 1, whose addresses are 4 bytes; code counts in bytes, and data in words of -8. */
	const uint8_t common[] = {1,
				  'z',
				  'R',
				  0,
				  1,
				  0x78,
				  architecture->return_address,
				  1,
				  DW_EH_PE_udata4,
				  DW_CFA_def_cfa,
				  architecture->stack_pointer,
				  0};
	const uint32_t no_augmentation = 0; /* its length, and three instructions that do nothing */

	bytes_u32(frames, sizeof(uint32_t) + sizeof(common));
	bytes_u32(frames, 0);
	bytes_add(frames, common, sizeof(common));
	bytes_u32(frames, 4 * sizeof(uint32_t) + sizeof(trampoline->program));
	bytes_u32(frames, (uint32_t)frames->size); /* back to the common entry */
	bytes_u32(frames, CODE_ADDRESS);
	bytes_u32(frames, trampoline->size);
	bytes_u32(frames, no_augmentation);
	bytes_add(frames, trampoline->program, sizeof(trampoline->program));
}

struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[24];
	uint8_t frames[];
};

static const struct unwind_rule *compile(const uint8_t *frames, size_t size, uint64_t code_size,
					 uint64_t offset, const struct architecture *architecture,
					 struct arena *arena)
{
	/* Zeros end the entries, in case the JIT didn't. */
	const size_t ended_size = size + sizeof(uint32_t);
	scoped(memory) struct wrapper *file = xcalloc(1, sizeof(*file) + ended_size);

	*file = (struct wrapper){
		.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				       BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB,
				       EV_CURRENT},
			   .e_type = ET_DYN,
			   .e_machine = architecture->elf_machine,
			   .e_version = EV_CURRENT,
			   .e_shoff = offsetof(struct wrapper, sections),
			   .e_ehsize = sizeof(file->header),
			   .e_shentsize = sizeof(*file->sections),
			   .e_shnum = ARRAY_SIZE(file->sections),
			   .e_shstrndx = 2},
		.sections[1] = {.sh_name = 1,
				.sh_type = SHT_PROGBITS,
				.sh_flags = SHF_ALLOC,
				.sh_addr = CODE_ADDRESS + align_up(code_size, 8),
				.sh_offset = offsetof(struct wrapper, frames),
				.sh_size = ended_size},
		.sections[2] = {.sh_name = sizeof("\0.eh_frame"),
				.sh_type = SHT_STRTAB,
				.sh_offset = offsetof(struct wrapper, names),
				.sh_size = sizeof(SECTION_NAMES)},
		.names = SECTION_NAMES};
	memcpy(file->frames, frames, size);
	errno = 0;

	Elf *elf = elf_memory((char *)file, sizeof(*file) + ended_size);
	Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	const struct unwind_rule *rule =
		unwind_rule_compile(cfi, CODE_ADDRESS + offset, architecture, arena);

	check_memory();
	if (cfi)
		dwarf_cfi_end(cfi);
	elf_end(elf);
	return rule;
}

static const struct unwind_rule *make_rule(const struct jit_code *code,
					   const struct trampoline *trampoline, uint64_t offset,
					   const struct architecture *architecture,
					   struct arena *arena)
{
	const struct unwind_rule *given =
		code->frames ? compile(code->frames->bytes, code->frames->size, code->symbol.size,
				       offset, architecture, arena)
			     : NULL;
	scoped(bytes) struct bytes known = {};

	if (given || !trampoline)
		return given;
	add_trampoline_frames(&known, trampoline, architecture);
	if (known.failed)
		out_of_memory();
	return compile(known.data, known.size, code->symbol.size, offset, architecture, arena);
}

const struct unwind_rule *jit_code_rule(struct image *image, const struct jit_code *code,
					uint64_t address, const struct architecture *architecture)
{
	const struct trampoline *trampoline = trampoline_of(code, architecture->elf_machine);
	const uint64_t offset = address - code->symbol.start;

	if (!code->frames && !trampoline)
		return NULL;

	/* Not by the address: that may be used again, and all trampolines have the same rules. */
	const uint64_t key = hash_mix(hash_mix(code->frames ? code->frames->hash : 0, !trampoline),
				      (uint64_t)code->symbol.size << 32 | offset);
	const uint32_t index = table_get(&image->rules_by_address, key);

	if (index != TABLE_NONE)
		return image->rules.items[index];
	table_add(&image->rules_by_address, key, (uint32_t)image->rules.count);
	vec_push(&image->rules, make_rule(code, trampoline, offset, architecture, &image->answers));
	return vec_last(&image->rules);
}
