#include "replay/stack.h"

#include "symbols/jit.h"

static void add_chain(struct stack *stack, const struct sample *sample, bool kernel_only)
{
	struct frame *next = stack->frames.items, *end = next + stack->limit;
	const unaligned_u64 *chain = sample->callchain,
			    *chain_end = chain + sample->callchain_count;
	enum cpu_mode mode = MODE_USER;

	for (; chain < chain_end && next < end; chain++) {
		uint64_t ip = *chain;

		if (likely(ip < CONTEXT_FIRST)) {
			*next++ = (struct frame){ip, NULL, mode};
			continue;
		}
		mode = ip == PERF_CONTEXT_KERNEL ? MODE_KERNEL
		       : ip == PERF_CONTEXT_USER ? MODE_USER
						 : MODE_UNKNOWN;
		if (ip == CONTEXT_USER_DEFERRED || (kernel_only && mode == MODE_USER))
			break;
	}
	stack->frames.count = (size_t)(next - stack->frames.items);
}

static void add_user_frame(struct stack *stack, uint64_t ip)
{
	if (stack->frames.count < stack->limit)
		vec_push(&stack->frames, (struct frame){ip, NULL, MODE_USER});
}

/* In call-stack mode, the branch records are the calls that have not returned yet. */
static void add_branches(struct stack *stack, const struct sample *sample)
{
	add_user_frame(stack, sample->branches[0].to);
	for (uint32_t i = 0; i < sample->branch_count; i++)
		add_user_frame(stack, sample->branches[i].from);
}

/* NULL where there is no code. */
static const struct dwarf_facts *learn(const struct stack *stack, const struct context *context,
				       struct resolved *resolved,
				       const struct architecture *architecture)
{
	const struct location *location = &resolved->location;

	if (likely(resolved->facts) || !location->binary ||
	    location->binary->is.kind == BINARY_DATA)
		return resolved->facts;

	struct dwarf_facts *facts = resolved->facts = resolver_facts(context->resolver, location);

	if (location->binary->is.kind == BINARY_JIT)
		facts->rule = jit_unwind_rule(location->binary,
					      &(struct code_point){location->offset, context->time,
								   context->received_ns,
								   context->scene->pid},
					      architecture);
	else if (!facts->has_rule)
		facts->rule = unwind_rule_for(location->binary, location->address, architecture);
	facts->has_rule = true;
	if (!facts->has_inlines && stack->with_inlines && location->function &&
	    debug_info_may_exist(location->binary))
		facts->inlines = debug_info_inlines(location->binary, location->address,
						    stack->inlines_need_lines);
	facts->has_inlines = true;
	return facts;
}

static void add_with_inlines(struct stack *stack, uint64_t ip, const struct inlines *inlines,
			     const struct name *function)
{
	if (!inlines ||
	    (inlines->count == 1 && (inlines->levels->function ?: function) == function)) {
		vec_push(&stack->frames, (struct frame){ip, NULL, MODE_USER});
		return;
	}
	for (uint32_t i = 0; i < inlines->count; i++)
		vec_push(&stack->frames, (struct frame){ip, &inlines->levels[i], MODE_USER});
}

static void add_unwound(struct stack *stack, const struct context *context,
			struct unwind_state *state, const struct sample *sample)
{
	enum unwind_result result = UNWIND_STEPPED;
	bool guessed = false;

	for (uint32_t depth = 0; result == UNWIND_STEPPED && depth < stack->limit; depth++) {
		uint64_t ip = state->pc - !state->pc_is_exact;
		struct resolved *resolved = context_resolve(context, MODE_USER, ip);
		const struct dwarf_facts *facts =
			learn(stack, context, resolved, state->architecture);

		/* Code that keeps no frame pointer has something else in that register. */
		if (guessed && !facts)
			break;
		add_with_inlines(stack, ip, facts ? facts->inlines : NULL,
				 resolved->location.function);
		guessed = !facts || !facts->rule;
		state->read_past_end = false;
		result = unwind_step(state, facts ? facts->rule : NULL);
	}
	stack->truncated = result == UNWIND_STUCK && state->read_past_end &&
			   sample->stack_size == sample->stack_room;
}

void stack_walk(struct stack *stack, const struct context *context, const struct sample *sample,
		const struct architecture *architecture, struct unwinding *unwinding)
{
	bool has_branches = sample->branch_count &&
			    sample->decoded_for->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	bool has_dump = sample->stack_size && sample->user_registers.abi;
	struct unwind_state state;

	vec_reserve(&stack->frames, stack->limit + 1);
	stack->truncated = false;
	add_chain(stack, sample, has_branches || has_dump);
	if (has_branches) {
		add_branches(stack, sample);
	} else if (has_dump && architecture && unwind_begin(&state, architecture, sample)) {
		add_unwound(stack, context, &state, sample);
		unwinding->stacks++;
		unwinding->truncated += stack->truncated;
		unwinding->largest_dump_bytes =
			MAX(unwinding->largest_dump_bytes, sample->stack_room);
	}
}
