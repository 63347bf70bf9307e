#include "symbols/unwind/stubs.h"

#include "symbols/elf/encoding.h"

#define MAX_PLT_BYTES (16 * MIB)
#define MAX_VDSO_BYTES (64 * KIB)
#define X86_STUB_BYTES 16
#define ARM64_LONGEST_STUB_BYTES 32

struct plt {
	const struct architecture *architecture;
	struct cursor code;
	uint64_t address;
	struct address_range wanted;
	struct row_sink sink;
};

static bool hand_out(const struct plt *plt, uint64_t start, uint64_t end, uint32_t pushed_bytes)
{
	const struct brief_rule rule = brief_rule_of_leaf(plt->architecture, pushed_bytes);
	const struct address_range range = range_overlap(
		(struct address_range){plt->address + start, plt->address + end}, plt->wanted);

	return range_is_empty(range) || plt->sink.take_row(plt->sink.context, range, &rule);
}

enum effect {
	EFFECT_NONE,
	EFFECT_PUSH,
	/* The loader takes two words: a slot's index, and then this one, the file's handle. */
	EFFECT_SECOND_PUSH,
	EFFECT_JUMP,
};

/* All that GNU ld, gold, lld and mold put in a stub, unless it is a retpoline. */
static const struct instruction {
	const char *start;
	uint8_t size, effect;
} x86_instructions[] = {
	{"\xff\x25", 6, EFFECT_JUMP},	      /* jmp *slot(%rip) */
	{"\xf2\xff\x25", 7, EFFECT_JUMP},     /* bnd jmp *slot(%rip) */
	{"\xe9", 5, EFFECT_JUMP},	      /* jmp */
	{"\xf2\xe9", 6, EFFECT_JUMP},	      /* bnd jmp */
	{"\x68", 5, EFFECT_PUSH},	      /* push $index */
	{"\x41\x53", 2, EFFECT_PUSH},	      /* push %r11 */
	{"\xff\x35", 6, EFFECT_SECOND_PUSH},  /* push handle(%rip) */
	{"\x41\xbb", 6, EFFECT_NONE},	      /* mov $index,%r11d */
	{"\xf3\x0f\x1e\xfa", 4, EFFECT_NONE}, /* endbr64 */
	{"\x66\x90", 2, EFFECT_NONE},	      /* nop */
};

static const struct instruction *x86_instruction_at(struct cursor code)
{
	array_each(known, x86_instructions)
		if (cursor_left(&code) >= known->size &&
		    !memcmp(code.at, known->start, strlen(known->start)))
			return known;
	return NULL;
}

static bool x86_stub_rows(const struct plt *plt, uint64_t at)
{
	const uint64_t end = at + X86_STUB_BYTES;
	const uint32_t word = plt->architecture->word_bytes;
	const struct instruction *instruction;

	for (uint32_t pushed_bytes = 0;
	     at < end && (instruction = x86_instruction_at(cursor_from(plt->code, at)));
	     at += instruction->size) {
		if (instruction->effect == EFFECT_SECOND_PUSH)
			pushed_bytes = word;
		if (!hand_out(plt, at, MIN(at + instruction->size, end), pushed_bytes))
			return false;
		if (instruction->effect == EFFECT_JUMP)
			pushed_bytes = 0;
		else if (instruction->effect != EFFECT_NONE)
			pushed_bytes += word;
	}
	return true;
}

static bool x86_rows(const struct plt *plt)
{
	const uint64_t first = plt->wanted.start - plt->address;

	for (uint64_t at = first - first % X86_STUB_BYTES; at < plt->wanted.end - plt->address;
	     at += X86_STUB_BYTES)
		if (!x86_stub_rows(plt, at))
			return false;
	return true;
}

/* Only the stubs that call the loader push anything, and they leave the link register as it is. */
static bool arm64_rows(const struct plt *plt)
{
	const uint32_t push_pair = 0xa9bf03e0, its_registers = 0x7c1f; /* stp _, _, [sp, #-16]! */
	const uint32_t branch = 0xd61f0000, its_register = 0x3e0;      /* br _ */
	const uint64_t first = (plt->wanted.start - plt->address) & ~UINT64_C(3);
	uint64_t at = excess(first, ARM64_LONGEST_STUB_BYTES);
	struct cursor code = cursor_from(plt->code, at);

	for (uint32_t pushed_bytes = 0; at < plt->wanted.end - plt->address; at += 4) {
		const uint32_t instruction = le32toh(cursor_u32(&code));

		if (!hand_out(plt, at, at + 4, pushed_bytes))
			return false;
		if ((instruction & ~its_registers) == push_pair)
			pushed_bytes = 16;
		else if ((instruction & ~its_register) == branch)
			pushed_bytes = 0;
	}
	return true;
}

void stubs_plt_rows(const struct elf_file *file, const struct architecture *architecture,
		    struct address_range wanted, struct row_sink sink)
{
	static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
	GElf_Shdr header;

	if (architecture->word_bytes != sizeof(uint64_t))
		return;
	array_each(name, sections) {
		Elf_Scn *section = elf_file_section(file, *name, &header);

		if (!section || header.sh_size > MAX_PLT_BYTES)
			continue;

		const struct address_range range = range_overlap(
			wanted,
			(struct address_range){header.sh_addr, header.sh_addr + header.sh_size});
		const Elf_Data *data = range_is_empty(range) ? NULL : elf_rawdata(section, NULL);

		if (!data || !data->d_buf)
			continue;

		const struct plt plt = {architecture, cursor_over(data->d_buf, data->d_size),
					header.sh_addr, range, sink};

		if (!(architecture->elf_machine == EM_AARCH64 ? arm64_rows(&plt) : x86_rows(&plt)))
			return;
	}
}

struct address_range stubs_find_sigreturn(const struct elf_file *file,
					  const struct architecture *architecture)
{
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	static const uint8_t trampoline[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};
	const struct segment *segment = file->segments.items;

	/* A vDSO is one small segment. */
	if (architecture->elf_machine != EM_AARCH64 || file->segments.count != 1 ||
	    segment->file_size > MAX_VDSO_BYTES)
		return (struct address_range){};

	const struct cursor code = elf_file_bytes(file, segment->offset, segment->file_size);
	const uint8_t *found = memmem(code.at, cursor_left(&code), trampoline, sizeof(trampoline));

	if (!found)
		return (struct address_range){};

	const uint64_t address = segment->address + (uint64_t)(found - code.at);

	return (struct address_range){address - 1, address + sizeof(trampoline)};
}

static struct whereabouts in_signal_context(int32_t number)
{
	return (struct whereabouts){PLACE_SAVED, ANCHOR_SP, .offset = ARM64_SIGNAL_OFFSET(number)};
}

struct brief_rule stubs_sigreturn_rule(const struct architecture *architecture)
{
	return (struct brief_rule){.cfa = in_signal_context(architecture->stack_pointer),
				   .fp = in_signal_context(architecture->frame_pointer),
				   .ra = in_signal_context(ARM64_PC),
				   .is_signal_frame = true};
}
