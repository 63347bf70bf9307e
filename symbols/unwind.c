#include "symbols/unwind.h"

#include <dwarf.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/image.h"

static const struct architecture architectures[] = {
	{.name = "x86_64",
	 .elf_machine = EM_X86_64,
	 .registers = 17,
	 .stack_pointer = 7,
	 .frame_pointer = 6,
	 .return_address = 16,
	 .sampled_pc = 8,
	 .sampled = {0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8},
	 .code_mask = UINT64_MAX},
	{.name = "aarch64",
	 .elf_machine = EM_AARCH64,
	 .registers = 32,
	 .stack_pointer = 31,
	 .frame_pointer = 29,
	 .return_address = 30,
	 .sampled_pc = 32,
	 .sampled = {0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,
		     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31},
	 .code_mask = BIT(48) - 1},
};

/* With no operations, it is `offset` from a register or from the CFA. */
struct formula {
	const Dwarf_Op *operations;
	uint32_t count;
	uint32_t number; /* of the register that it gives, or that the CFA is based on */
	uint64_t offset;
};

struct unwind_rule {
	bool is_outermost, is_signal_frame;
	uint32_t saved_count;
	struct formula cfa, saved[];
};

const struct architecture *architecture_find(const char *name)
{
	array_each(architecture, architectures)
		if (equal(architecture->name, equal(name, "arm64") ? "aarch64" : name))
			return architecture;
	return NULL;
}

bool unwind_begin(struct unwind_state *state, const struct architecture *architecture,
		  const struct sample *sample)
{
	state->architecture = architecture;
	state->known = 0;
	for (unsigned int i = 0; i < architecture->registers; i++)
		if (registers_get(&sample->user_registers, architecture->sampled[i],
				  &state->registers[i]))
			state->known |= BIT(i);
	if (!(state->known & BIT(architecture->stack_pointer)))
		return false;
	state->pc_is_exact = true;
	state->read_past_end = false;
	state->stack = sample->stack;
	state->stack_start = state->registers[architecture->stack_pointer];
	/* A 32-bit task has other registers and words, so only its first frame is known. */
	state->stack_size =
		sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_64 ? sample->stack_size : 0;
	return registers_get(&sample->user_registers, architecture->sampled_pc, &state->pc);
}

static struct formula keep_operations(const Dwarf_Op *operations, size_t count, uint32_t number,
				      struct arena *arena)
{
	size_t size = count * sizeof(*operations);

	return (struct formula){memcpy(arena_alloc(arena, size), operations, size), (uint32_t)count,
				number, 0};
}

static struct formula compile_saved(const Dwarf_Op *operations, size_t count, uint32_t number,
				    struct arena *arena)
{
	if (operations[0].atom == DW_OP_call_frame_cfa && count == 1)
		return (struct formula){.number = number};
	if (operations[0].atom == DW_OP_call_frame_cfa && count == 2 &&
	    operations[1].atom == DW_OP_plus_uconst)
		return (struct formula){.number = number, .offset = operations[1].number};
	return keep_operations(operations, count, number, arena);
}

const struct unwind_rule *unwind_rule_compile(Dwarf_CFI *cfi, uint64_t address,
					      const struct architecture *architecture,
					      struct arena *arena)
{
	scoped(memory) Dwarf_Frame *frame = NULL;
	struct formula saved[MAX_UNWIND_REGISTERS];
	struct unwind_rule rule = {};
	Dwarf_Op room[3], *operations;
	size_t count;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) ||
	    dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame) !=
		    architecture->return_address ||
	    dwarf_frame_cfa(frame, &operations, &count) || !count)
		return NULL;
	if (count == 1 && operations->atom == DW_OP_bregx &&
	    operations->number < architecture->registers)
		rule.cfa = (struct formula){.number = (uint32_t)operations->number,
					    .offset = operations->number2};
	else
		rule.cfa = keep_operations(operations, count, 0, arena);
	for (uint32_t number = 0; number < architecture->registers; number++) {
		if (dwarf_frame_register(frame, (int)number, room, &operations, &count))
			continue;
		/* With no operations the register is unchanged, or undefined if there is a pointer.
		 */
		rule.is_outermost |= !count && operations && number == architecture->return_address;
		if (count && (number != architecture->stack_pointer || rule.is_signal_frame ||
			      operations != room))
			saved[rule.saved_count++] = compile_saved(operations, count, number, arena);
	}

	struct unwind_rule *kept =
		arena_alloc(arena, sizeof(rule) + rule.saved_count * sizeof(*saved));

	*kept = rule;
	memcpy(kept->saved, saved, rule.saved_count * sizeof(*saved));
	return kept;
}

static const struct unwind_rule *find_rule(const struct binary *binary, uint64_t address,
					   const struct architecture *architecture)
{
	struct image *image = binary->image;

	if (!image->cfi_opened)
		image->eh_frame = dwarf_getcfi_elf(image->file.elf);
	image->cfi_opened = true;

	const struct unwind_rule *rule =
		unwind_rule_compile(image->eh_frame, address, architecture, &image->answers);

	if (rule || (!elf_file_has(&image->file, ".debug_frame") &&
		     !elf_file_has(&image->debug_file, ".debug_frame")))
		return rule;
	return unwind_rule_compile(dwarf_getcfi(image_dwarf(binary)), address, architecture,
				   &image->answers);
}

const struct unwind_rule *unwind_rule_for(const struct binary *binary, uint64_t address,
					  const struct architecture *architecture)
{
	struct image *image = binary->image;

	if (!image->file.elf)
		return NULL;
	hold(&image->lock);
	if (elf_file_machine(&image->file) != architecture->elf_machine)
		return NULL;

	uint32_t index = table_get(&image->rules_by_address, address);

	if (index != TABLE_NONE)
		return image->rules.items[index];
	table_add(&image->rules_by_address, address, (uint32_t)image->rules.count);
	errno = 0;
	vec_push(&image->rules, find_rule(binary, address, architecture));
	check_memory();
	return vec_last(&image->rules);
}

static enum unwind_result arrive(struct unwind_state *state, uint64_t old_sp, bool from_signal)
{
	const struct architecture *architecture = state->architecture;
	uint64_t pc = state->registers[architecture->return_address] & architecture->code_mask;
	uint64_t sp = state->registers[architecture->stack_pointer];

	if (!(state->known & BIT(architecture->return_address)))
		return UNWIND_STUCK;
	if (!pc)
		return UNWIND_OUTERMOST;
	if (!from_signal && (sp < old_sp || (sp == old_sp && pc == state->pc)))
		return UNWIND_STUCK;
	state->pc = pc;
	state->pc_is_exact = from_signal;
	return UNWIND_STEPPED;
}

/* On both architectures it points at the caller's frame pointer, with the return address after. */
static enum unwind_result follow_frame_pointer(struct unwind_state *state)
{
	const struct architecture *architecture = state->architecture;
	uint64_t *registers = state->registers, sp = registers[architecture->stack_pointer];
	uint64_t frame = registers[architecture->frame_pointer];

	if (!(state->known & BIT(architecture->frame_pointer)) || frame < sp || frame % 8 ||
	    !unwind_read(state, frame, &registers[architecture->frame_pointer]) ||
	    !unwind_read(state, frame + 8, &registers[architecture->return_address]))
		return UNWIND_STUCK;
	registers[architecture->stack_pointer] = frame + 16;
	state->known |= BIT(architecture->return_address);
	return arrive(state, sp, false);
}

static bool recover(struct unwind_state *state, const struct formula *saved, uint64_t cfa,
		    uint64_t *value)
{
	bool is_value = false;

	*value = cfa + saved->offset;
	if (saved->count &&
	    !unwind_evaluate(state, saved->operations, saved->count, cfa, value, &is_value))
		return false;
	return is_value || unwind_read(state, *value, value);
}

enum unwind_result unwind_step(struct unwind_state *state, const struct unwind_rule *rule)
{
	uint64_t values[MAX_UNWIND_REGISTERS], recovered = 0, cfa;
	uint8_t stack_pointer = state->architecture->stack_pointer;
	uint64_t old_sp = state->registers[stack_pointer];
	bool is_value;

	if (!rule)
		return follow_frame_pointer(state);
	if (rule->is_outermost)
		return UNWIND_OUTERMOST;
	cfa = state->registers[rule->cfa.number] + rule->cfa.offset;
	if (rule->cfa.count ? !unwind_evaluate(state, rule->cfa.operations, rule->cfa.count, 0,
					       &cfa, &is_value)
			    : !(state->known & BIT(rule->cfa.number)))
		return UNWIND_STUCK;
	for (uint32_t i = 0; i < rule->saved_count; i++)
		recovered |= (uint64_t)recover(state, &rule->saved[i], cfa, &values[i]) << i;
	state->registers[stack_pointer] = cfa;
	for (uint32_t i = 0; i < rule->saved_count; i++) {
		const struct formula *saved = &rule->saved[i];

		/* In an epilogue, a register that has been popped is below the dump, and back in
		 * place. */
		if (!(recovered & BIT(i)) && !saved->count &&
		    cfa + saved->offset < state->stack_start)
			continue;
		state->registers[saved->number] = values[i];
		state->known = (state->known & ~BIT(saved->number)) | (recovered >> i & 1)
									      << saved->number;
	}
	return arrive(state, old_sp, rule->is_signal_frame);
}
