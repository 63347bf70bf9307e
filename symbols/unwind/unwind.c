#include "symbols/unwind/unwind_rule.h"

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
	state->stack_size = sample->stack_size;
	return registers_get(&sample->user_registers, architecture->sampled_pc, &state->pc);
}

/* `rule` is that of the step, or NULL. */
static enum unwind_result arrive(struct unwind_state *state, uint64_t old_sp,
				 const struct unwind_rule *rule)
{
	const struct architecture *architecture = state->architecture;
	const bool from_signal = rule && rule->traits.is_signal_frame;
	const uint8_t pc_register =
		rule && rule->pc_register ? rule->pc_register : architecture->return_address;
	uint64_t pc = state->registers[pc_register] & architecture->code_mask;
	uint64_t sp = state->registers[architecture->stack_pointer];

	if (!(state->known & BIT(pc_register)))
		return UNWIND_STUCK;
	if (!pc && !from_signal)
		return UNWIND_OUTERMOST;
	if (!from_signal && (sp < old_sp || (sp == old_sp && pc == state->pc)))
		return UNWIND_STUCK;
	state->pc = pc;
	state->pc_is_exact = from_signal;
	return UNWIND_STEPPED;
}

/* On every architecture it points at the caller's frame pointer, with the return address after. */
static enum unwind_result follow_frame_pointer(struct unwind_state *state)
{
	const struct architecture *architecture = state->architecture;
	uint64_t *registers = state->registers, sp = registers[architecture->stack_pointer];
	const uint64_t frame = registers[architecture->frame_pointer],
		       word = architecture->word_bytes;

	if (!(state->known & BIT(architecture->frame_pointer)) || frame < sp || frame % word ||
	    !unwind_read(state, frame, &registers[architecture->frame_pointer]) ||
	    !unwind_read(state, frame + word, &registers[architecture->return_address]))
		return UNWIND_STUCK;
	registers[architecture->stack_pointer] = frame + 2 * word;
	state->known |= BIT(architecture->return_address);
	return arrive(state, sp, NULL);
}

enum unwind_result unwind_undo_call(struct unwind_state *state)
{
	const struct architecture *architecture = state->architecture;
	const uint64_t sp = state->registers[architecture->stack_pointer];

	if (architecture->has_link_register)
		return arrive(state, sp, NULL);
	if (!unwind_read(state, sp, &state->registers[architecture->return_address]))
		return UNWIND_STUCK;
	state->registers[architecture->stack_pointer] += architecture->word_bytes;
	return arrive(state, sp, NULL);
}

static bool recover(struct unwind_state *state, const struct formula *saved, uint64_t cfa,
		    uint64_t *value)
{
	bool is_value = saved->is_value;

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

	if (rule && rule->traits.is_outermost)
		return UNWIND_OUTERMOST;
	if (!rule || rule->traits.switches_stack || rule->architecture != state->architecture)
		return follow_frame_pointer(state);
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
	return arrive(state, old_sp, rule);
}
