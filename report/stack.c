#include "report/stack.h"

struct location *context_locate_anywhere(const struct context *context, uint64_t address)
{
	struct location *location = context_locate(context, MODE_USER, address);

	return location->binary ? location : context_locate(context, MODE_KERNEL, address);
}

struct location context_peek(const struct context *context, uint64_t address)
{
	const struct map *map = maps_find(&context->space->maps, address);

	if (map && map->binary && map->binary->is.kind == BINARY_DATA)
		return (struct location){.binary = map->binary};
	return *context_locate_anywhere(context, address);
}

static void add_chain(struct stack *stack, const struct context *context,
		      const struct sample *sample, bool kernel_only)
{
	struct frame *next = stack->frames.items, *end = next + stack->limit;
	enum cpu_mode mode = MODE_USER;

	for (uint32_t i = 0; i < sample->callchain_count && next < end; i++) {
		uint64_t ip = sample->callchain[i];

		if (likely(ip < CONTEXT_FIRST)) {
			*next++ = (struct frame){ip, context_locate(context, mode, ip)};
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

static void add_user_frame(struct stack *stack, const struct context *context, uint64_t ip)
{
	if (stack->frames.count < stack->limit)
		vec_push(&stack->frames,
			 (struct frame){ip, context_locate(context, MODE_USER, ip)});
}

/* In call-stack mode, the branch records are the calls that have not returned yet. */
static void add_branches(struct stack *stack, const struct context *context,
			 const struct sample *sample)
{
	add_user_frame(stack, context, sample->branches[0].to);
	for (uint32_t i = 0; i < sample->branch_count; i++)
		add_user_frame(stack, context, sample->branches[i].from);
}

static void add_with_inlines(struct stack *stack, struct resolver *resolver, struct frame frame)
{
	struct location *location = frame.location;

	if (stack->with_inlines && unlikely(!location->has_inlines))
		resolver_inlines(resolver, location);
	for (uint32_t i = 0; i < location->inline_count; i++)
		vec_push(&stack->frames, (struct frame){frame.ip, &location->inlines[i]});
	if (!location->inline_count)
		vec_push(&stack->frames, frame);
}

static const struct unwind_rule *rule_at(const struct stack *stack, struct resolver *resolver,
					 struct location *location)
{
	if (unlikely(!location->has_rule) && location->binary)
		location->rule =
			unwind_rule_for(&resolver->binaries, location->binary, location->address,
					stack->architecture, &resolver->arena);
	location->has_rule = true;
	return location->rule;
}

static void add_unwound(struct stack *stack, const struct context *context,
			const struct sample *sample)
{
	enum unwind_result result = UNWIND_STEPPED;
	struct unwind_state state;
	bool guessed = false;

	if (!stack->architecture || !unwind_begin(&state, stack->architecture, sample))
		return;
	for (uint32_t depth = 0; result == UNWIND_STEPPED && depth < stack->limit; depth++) {
		uint64_t ip = state.pc - !state.pc_is_exact;
		struct location *location = context_locate(context, MODE_USER, ip);

		/* Code that keeps no frame pointer has something else in that register. */
		if (guessed && (!location->binary || location->binary->is.kind == BINARY_DATA))
			break;
		add_with_inlines(stack, context->resolver, (struct frame){ip, location});
		guessed = !rule_at(stack, context->resolver, location);
		state.read_past_end = false;
		result = unwind_step(&state, location->rule);
	}
	stack->truncated = result == UNWIND_STUCK && state.read_past_end &&
			   sample->stack_size == sample->stack_room;
	stack->unwound_count++;
	stack->truncated_count += stack->truncated;
	stack->largest_dump_bytes = MAX(stack->largest_dump_bytes, sample->stack_room);
}

void stack_resolve(struct stack *stack, const struct context *context, const struct sample *sample)
{
	bool has_branches = sample->branch_count &&
			    sample->decoded_for->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	bool has_dump = sample->stack_size && sample->user_registers.abi;

	vec_reserve(&stack->frames, stack->limit + 1);
	stack->truncated = false;
	add_chain(stack, context, sample, has_branches || has_dump);
	if (has_branches)
		add_branches(stack, context, sample);
	else if (has_dump)
		add_unwound(stack, context, sample);
}
