/* The frames of a stack dump, found by unwind rules; and past its end, by the spare chain. */
#include "base/text.h"
#include "format/spare_chain.h"
#include "replay/stack/walk.h"

/* What a signal interrupted lies just above its handler, unless that has a stack of its own. */
#define SIGNAL_STACK_REACH MIB

struct unwinding {
	const struct walk *walk;
	struct spare_chain spare;
	uint32_t depth;

	/* Of the last frame. */
	const struct dwarf_facts *facts; /* NULL: it is no code */
	const struct name *function;
	uint64_t frame_pointer; /* 0: unknown */

	/* The last frame that is code, and the last such without a rule; or NULL. */
	const struct dwarf_facts *last, *guessed;
	const struct name *guessed_function;
	bool left_signal_stack;
	bool may_have_skipped; /* it has left a file's code by a frame pointer that may not be its
				  own */
};

/* What leads to nothing mapped is only some word of the stack, which a chain must not give away. */
static void add_to_chain(const struct walk *walk, uint64_t pc, bool is_exact, bool is_mapped)
{
	if (is_exact)
		vec_push(walk->chain, PERF_CONTEXT_USER);
	vec_push(walk->chain, (is_exact || is_mapped) && pc < CONTEXT_FIRST ? pc : 0);
}

/* The rule of a signal's trampoline mostly starts a byte early, as if it had made a call. Not the
 * vDSO's. */
static bool is_at_trampoline(const struct walk *walk, uint64_t pc)
{
	return walk->architecture->word_bytes < sizeof(uint64_t) &&
	       !context_resolve(walk->context, MODE_USER, pc, true)->location.is_return;
}

/* `pc` is a return address, unless it is exact. */
static void add_frame(struct unwinding *unwinding, uint64_t pc, bool is_exact)
{
	const struct walk *walk = unwinding->walk;
	const uint64_t ip = pc - !(is_exact || is_at_trampoline(walk, pc));
	struct resolved *resolved = context_resolve(walk->context, MODE_USER, ip, false);
	const struct dwarf_facts *facts = unwinding->facts = walk_facts(walk, resolved);

	unwinding->function = resolved->location.function;
	unwinding->depth++;
	if (facts && !facts->rule && !walk->stack->missing && binary_lacks_file(facts->binary))
		walk->stack->missing = facts->binary;
	if (walk->chain)
		add_to_chain(walk, pc, ip == pc, resolved->location.binary);
	else
		walk_add_inlined(walk, (struct frame){ip, NULL, MODE_USER}, resolved);
}

/* Code without a rule can only be hoped to keep a frame pointer. */
static struct unwind_traits traits_of(const struct dwarf_facts *facts)
{
	return facts && facts->rule ? unwind_rule_traits(facts->rule)
				    : (struct unwind_traits){.keeps_frame_pointer = facts != NULL};
}

static bool is_at_start(const struct unwinding *unwinding)
{
	return traits_of(unwinding->facts).is_outermost ||
	       role_of(&unwinding->walk->stack->roles, unwinding->function) == FRAME_START;
}

/*
 * Where the spare chain has the return address of the last frame; or past its end.
 * The kernel's walk is made again in the dump, so the two meet only if it went through that frame.
 */
static uint32_t find_in_spare(const struct unwinding *unwinding)
{
	const struct walk *walk = unwinding->walk;
	struct unwind_state state;
	uint64_t frame;
	uint32_t index = 0;

	if (!unwind_begin(&state, walk->architecture, walk->sample))
		return UINT32_MAX;
	frame = state.registers[walk->architecture->frame_pointer];
	for (; frame != unwinding->frame_pointer && index < unwinding->spare.count; index++)
		if (!unwind_read(&state, frame, &frame))
			return UINT32_MAX;
	return index;
}

/* For as long as each function keeps a frame pointer, the chain's next entry is its caller. */
static void follow_spare(struct unwinding *unwinding)
{
	const struct walk *walk = unwinding->walk;

	for (uint32_t i = find_in_spare(unwinding);
	     i < unwinding->spare.count && unwinding->depth < walk->limit &&
	     !is_at_start(unwinding) && traits_of(unwinding->facts).keeps_frame_pointer;
	     i++) {
		const uint64_t pc = walk_unsigned(walk, unwinding->spare.returns[i]);

		if (context_code_at(walk->context, pc - 1))
			add_frame(unwinding, pc, false);
		/* Where C calls back into Go, this links in a second frame, with no return address.
		 */
		else if (!unwinding->function || !equal(unwinding->function->raw, "crosscall2"))
			break;
	}
}

static enum stack_end why_without_rule(const struct unwinding *unwinding)
{
	const struct binary *binary = unwinding->guessed->binary;

	/* The others never give rules. */
	if (binary->is.kind == BINARY_JIT && !unwinding->guessed_function &&
	    (binary->is.jit.runtime == RUNTIME_PYTHON ||
	     (binary->is.jit.runtime == RUNTIME_UNKNOWN && binary->is.jit.dump)))
		return STACK_UNLISTED;
	return binary_lacks_file(binary) ? STACK_NO_FILE : STACK_NO_UNWIND_DATA;
}

static void arrive(const struct unwinding *unwinding)
{
	const bool is_in_doubt =
		unwinding->may_have_skipped ||
		(unwinding->guessed && binary_lacks_file(unwinding->guessed->binary));

	walk_end(unwinding->walk, is_in_doubt ? STACK_UNKNOWN : STACK_WHOLE, NULL);
}

/* makecontext() plants a return address at the start of a function, where no call comes before. */
static const struct dwarf_facts *planted_at(const struct walk *walk, uint64_t pc)
{
	const struct dwarf_facts *facts =
		walk_facts(walk, context_resolve(walk->context, MODE_USER, pc, false));

	return facts && facts->rule ? facts : NULL;
}

static void explain(const struct unwinding *unwinding, const struct unwind_state *state)
{
	const struct walk *walk = unwinding->walk;
	const struct dwarf_facts *last = unwinding->last;
	const bool is_full = walk->sample->stack_size == unwinding->spare.dump_room;

	if (is_at_start(unwinding))
		arrive(unwinding);
	else if (unwinding->depth >= walk->limit)
		walk_end(walk, STACK_TOO_DEEP, NULL);
	else if (traits_of(last).switches_stack || unwinding->left_signal_stack)
		walk_end(walk, STACK_SWITCHED, last ? last->binary : NULL);
	else if (state->read_past_end && is_full)
		walk_end(walk, STACK_SMALL_DUMP, NULL);
	else if (unwinding->guessed)
		walk_end(walk, why_without_rule(unwinding), unwinding->guessed->binary);
	else
		walk_end(walk, state->read_past_end ? STACK_SHORT_DUMP : STACK_LEFT_CODE,
			 last ? last->binary : NULL);
}

static bool is_file_without_rule(const struct dwarf_facts *facts)
{
	return facts && !facts->rule && facts->binary->is.kind == BINARY_FILE;
}

static enum unwind_result add_and_step(struct unwinding *unwinding, struct unwind_state *state)
{
	const struct architecture *architecture = state->architecture;
	const bool was_interrupted = unwinding->depth && state->pc_is_exact;

	unwinding->may_have_skipped |= is_file_without_rule(unwinding->facts);
	add_frame(unwinding, state->pc, state->pc_is_exact);

	const struct dwarf_facts *facts = unwinding->facts;

	if (is_file_without_rule(facts) && !state->pc_is_exact &&
	    (unwinding->facts = planted_at(unwinding->walk, state->pc)))
		return UNWIND_OUTERMOST;
	unwinding->facts = facts;
	unwinding->last = facts ?: unwinding->last;
	if (facts && !facts->rule) {
		unwinding->guessed = facts;
		unwinding->guessed_function = unwinding->function;
	}
	unwinding->frame_pointer = state->known & BIT(architecture->frame_pointer)
					   ? state->registers[architecture->frame_pointer]
					   : 0;
	unwinding->left_signal_stack |=
		was_interrupted &&
		state->registers[architecture->stack_pointer] - state->stack_start >
			SIGNAL_STACK_REACH;
	state->read_past_end = false;
	/* A signal at an address that is no code came from a call through a bad pointer. */
	return !facts && was_interrupted ? unwind_undo_call(state)
					 : unwind_step(state, facts ? facts->rule : NULL);
}

void walk_dump(const struct walk *walk)
{
	struct unwinding unwinding = {walk, spare_chain_of(walk->sample)};
	enum unwind_result result = UNWIND_STEPPED;
	struct unwind_state state;

	walk->stack->missing = NULL;
	if (!walk->architecture || !unwind_begin(&state, walk->architecture, walk->sample)) {
		walk_end(walk, STACK_ARCHITECTURE, NULL);
		return;
	}
	while (result == UNWIND_STEPPED && unwinding.depth < walk->limit) {
		const bool was_guess = unwinding.guessed || (unwinding.depth && !unwinding.facts);

		if (walk->architecture->has_link_register)
			state.pc = walk_unsigned(walk, state.pc);
		/* Code that keeps no frame pointer has something else in that register. */
		if (was_guess && !context_code_at(walk->context, state.pc - !state.pc_is_exact))
			break;
		result = add_and_step(&unwinding, &state);
	}
	/* A return address of 0 ends a stack, if a rule found it. */
	if (result == UNWIND_OUTERMOST && unwinding.facts && unwinding.facts->rule) {
		arrive(&unwinding);
		return;
	}
	if (result == UNWIND_STUCK && unwinding.frame_pointer)
		follow_spare(&unwinding);
	explain(&unwinding, &state);
	if (walk->stack->end == STACK_SMALL_DUMP)
		walk->stack->dump_bytes = unwinding.spare.dump_room;
}
