/* The frames of a stack dump, found by unwind rules; and past its end, by the spare chain. */
#include "format/spare_chain.h"
#include "replay/stack/walk.h"

struct unwinding {
	const struct walk *walk;
	struct spare_chain spare;
	uint32_t depth;

	/* Of the last frame. */
	const struct dwarf_facts *facts; /* NULL: it is no code */
	const struct name *function;
};

static void add_frame(struct unwinding *unwinding, uint64_t ip)
{
	const struct walk *walk = unwinding->walk;
	struct stack *stack = walk->stack;
	struct resolved *resolved = context_resolve(walk->context, MODE_USER, ip, false);
	const struct name *function = unwinding->function = resolved->location.function;
	struct dwarf_facts *facts = walk_facts(walk, resolved);

	if (facts && unlikely(!facts->has_inlines)) {
		if (stack->with_inlines && function && debug_info_may_exist(facts->binary))
			facts->inlines = debug_info_inlines(facts->binary, facts->address,
							    stack->needs_lines);
		facts->has_inlines = true;
	}

	const struct inlines *inlines = facts ? facts->inlines : NULL;

	unwinding->facts = facts;
	unwinding->depth++;
	if (!inlines ||
	    (inlines->count == 1 && (inlines->levels->function ?: function) == function)) {
		vec_push(&stack->frames, (struct frame){ip, NULL, MODE_USER});
		return;
	}
	for (uint32_t i = 0; i < inlines->count; i++)
		vec_push(&stack->frames, (struct frame){ip, &inlines->levels[i], MODE_USER});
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
 * Where the spare chain has the return address of the frame that this points to; or past its end.
 * The kernel's walk is made again in the dump, so the two meet only if it went through that frame.
 */
static uint32_t find_in_spare(const struct unwinding *unwinding, uint64_t frame_pointer)
{
	const struct walk *walk = unwinding->walk;
	struct unwind_state state;
	uint64_t frame;
	uint32_t index = 0;

	if (!unwind_begin(&state, walk->architecture, walk->sample))
		return UINT32_MAX;
	frame = state.registers[walk->architecture->frame_pointer];
	for (; frame != frame_pointer && index < unwinding->spare.count; index++)
		if (!unwind_read(&state, frame, &frame))
			return UINT32_MAX;
	return index;
}

/* For as long as each function keeps a frame pointer, the chain's next entry is its caller. */
static void follow_spare(struct unwinding *unwinding, uint64_t frame_pointer)
{
	const struct walk *walk = unwinding->walk;

	for (uint32_t i = find_in_spare(unwinding, frame_pointer);
	     i < unwinding->spare.count && unwinding->depth < walk->stack->limit &&
	     !is_at_start(unwinding) && traits_of(unwinding->facts).keeps_frame_pointer;
	     i++) {
		const uint64_t call = walk_unsigned(walk, unwinding->spare.returns[i]) - 1;

		if (!walk_code_at(walk, call))
			break;
		add_frame(unwinding, call);
	}
}

/* `last` is the last frame that is code, and `guessed` the last such without a rule, or NULL. */
static void explain(const struct unwinding *unwinding, const struct unwind_state *state,
		    const struct dwarf_facts *last, const struct dwarf_facts *guessed)
{
	const struct walk *walk = unwinding->walk;
	const bool is_full = walk->sample->stack_size == unwinding->spare.dump_room;

	if (is_at_start(unwinding))
		walk_end(walk, STACK_WHOLE, NULL);
	else if (unwinding->depth >= walk->stack->limit)
		walk_end(walk, STACK_TOO_DEEP, NULL);
	else if (traits_of(last).switches_stack)
		walk_end(walk, STACK_SWITCHED, last->binary);
	else if (state->read_past_end && is_full)
		walk_end(walk, STACK_SMALL_DUMP, NULL);
	else if (guessed)
		walk_end(walk,
			 binary_lacks_file(guessed->binary) ? STACK_NO_FILE : STACK_NO_UNWIND_DATA,
			 guessed->binary);
	else
		walk_end(walk, state->read_past_end ? STACK_SHORT_DUMP : STACK_LEFT_CODE,
			 last ? last->binary : NULL);
}

void walk_dump(const struct walk *walk)
{
	const struct architecture *architecture = walk->architecture;
	struct unwinding unwinding = {walk, spare_chain_of(walk->sample)};
	const struct dwarf_facts *last = NULL, *guessed = NULL;
	enum unwind_result result = UNWIND_STEPPED;
	struct unwind_state state;
	uint64_t frame_pointer = 0;

	if (!architecture || !unwind_begin(&state, architecture, walk->sample)) {
		walk_end(walk, STACK_ARCHITECTURE, NULL);
		return;
	}
	while (result == UNWIND_STEPPED && unwinding.depth < walk->stack->limit) {
		const bool was_guess = guessed || (unwinding.depth && !unwinding.facts);

		if (architecture->has_link_register)
			state.pc = walk_unsigned(walk, state.pc);
		/* Code that keeps no frame pointer has something else in that register. */
		if (was_guess && !walk_code_at(walk, state.pc - !state.pc_is_exact))
			break;
		add_frame(&unwinding, state.pc - !state.pc_is_exact);
		last = unwinding.facts ?: last;
		guessed = unwinding.facts && !unwinding.facts->rule ? unwinding.facts : guessed;
		frame_pointer = state.known & BIT(architecture->frame_pointer)
					? state.registers[architecture->frame_pointer]
					: 0;
		state.read_past_end = false;
		result = unwind_step(&state, unwinding.facts ? unwinding.facts->rule : NULL);
	}
	/* A return address of 0 ends a stack, if a rule found it. */
	if (result == UNWIND_OUTERMOST && unwinding.facts && unwinding.facts->rule) {
		walk_end(walk, STACK_WHOLE, NULL);
		return;
	}
	if (result == UNWIND_STUCK && frame_pointer)
		follow_spare(&unwinding, frame_pointer);
	explain(&unwinding, &state, last, guessed);
	if (walk->stack->end == STACK_SMALL_DUMP)
		walk->stack->dump_bytes = unwinding.spare.dump_room;
}
