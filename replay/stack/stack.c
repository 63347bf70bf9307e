#include "replay/stack/walk.h"
#include "symbols/jit/jit.h"

#define USUAL_MAX_STACK 127
#define CHAINS_JUDGED_FIRST 20000
#define CHAINS_PER_JUDGED 16

/* The signature takes the bits that addresses don't, and no recording says how many those are. */
uint64_t walk_unsigned(const struct walk *walk, uint64_t ip)
{
	static const uint8_t address_bits[] = {48, 47, 42, 39};

	array_each(bits, address_bits)
		if (walk->architecture->has_link_register &&
		    context_code_at(walk->context, ip & (BIT(*bits) - 1)))
			return ip & (BIT(*bits) - 1);
	return ip & walk->architecture->code_mask;
}

struct dwarf_facts *walk_facts(const struct walk *walk, struct resolved *resolved)
{
	const struct context *context = walk->context;
	const struct location *location = &resolved->location;

	if (likely(resolved->facts && resolved->facts->has_rule) || !location->binary ||
	    location->binary->is.kind == BINARY_DATA)
		return resolved->facts;

	struct dwarf_facts *facts = resolved->facts = resolver_facts(context->resolver, location);

	/* A JIT may have put other code there since. */
	if (location->binary->is.kind == BINARY_JIT)
		facts->rule = jit_unwind_rule(
			location->binary,
			&(struct code_point){location->offset - location->is_return, context->time,
					     context->received_ns, context->scene->pid},
			walk->architecture);
	else if (!facts->has_rule)
		facts->rule = unwind_rule_for(facts->binary, facts->address);
	facts->has_rule = true;
	return facts;
}

static const struct inlines *inlines_at(const struct walk *walk, struct resolved *resolved)
{
	const struct location *location = &resolved->location;

	if (!walk->stack->with_inlines || !location->function ||
	    location->binary->is.kind == BINARY_JIT)
		return NULL;
	if (unlikely(!resolved->facts))
		resolved->facts = resolver_facts(walk->context->resolver, location);

	struct dwarf_facts *facts = resolved->facts;

	if (unlikely(!facts->has_inlines)) {
		if (debug_info_may_exist(facts->binary))
			facts->inlines = debug_info_inlines(facts->binary, facts->address,
							    walk->stack->needs_lines);
		facts->has_inlines = true;
	}
	return facts->inlines;
}

void walk_add_inlined(const struct walk *walk, struct frame frame, struct resolved *resolved)
{
	const struct name *function = resolved->location.function;
	const struct inlines *inlines = inlines_at(walk, resolved);

	if (!inlines ||
	    (inlines->count == 1 && (inlines->levels->function ?: function) == function)) {
		vec_push(&walk->stack->frames, frame);
		return;
	}
	for (uint32_t i = 0; i < inlines->count; i++) {
		frame.level = &inlines->levels[i];
		vec_push(&walk->stack->frames, frame);
	}
}

static void add_user_frame(const struct walk *walk, uint64_t ip)
{
	if (walk->stack->frames.count < walk->limit)
		vec_push(&walk->stack->frames, (struct frame){ip, NULL, MODE_USER});
}

/* In call-stack mode, the branch records are the calls that have not returned yet. */
static void walk_branches(const struct walk *walk)
{
	const struct sample *sample = walk->sample;

	add_user_frame(walk, sample->branches[0].to);
	for (uint32_t i = 0; i < sample->branch_count; i++)
		add_user_frame(walk, sample->branches[i].from);
	walk_end(walk, STACK_UNKNOWN, NULL);
}

/* Judging a chain adds a tenth to the cost of a sample. For a note, a random few will do. */
static uint32_t weight_of_chain(const struct stack *stack, uint64_t number)
{
	if (stack->needs_ends || (uint32_t)number < CHAINS_JUDGED_FIRST)
		return 1;
	return hash_mix(number, 0) % CHAINS_PER_JUDGED ? 0 : CHAINS_PER_JUDGED;
}

static struct walk walk_of(struct stack *stack, const struct context *context,
			   const struct sample *sample, const struct recording *recording,
			   uint32_t limit)
{
	const struct architecture *architecture = recording->unwinder;

	if (architecture && sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32)
		architecture = architecture->of_32_bits;
	return (struct walk){
		stack, context, sample, architecture, !recording->chains_point_at_calls, limit};
}

void stack_walk(struct stack *stack, const struct context *context, const struct sample *sample,
		const struct record_header *unwound, const struct recording *recording,
		uint64_t number, struct stack_ends *ends)
{
	const uint64_t limit = stack->max_stack == DEFAULT_MAX_STACK && !unwound
				       ? USUAL_MAX_STACK
				       : MIN(stack->max_stack, MAX_STACK_FRAMES);
	const struct walk walk = walk_of(stack, context, sample, recording, (uint32_t)limit);
	const bool has_branches = sample->branch_count && sample->decoded_for->branch_sample_type &
								  PERF_SAMPLE_BRANCH_CALL_STACK;
	const bool is_exact = !has_branches && (unwound || sample_has_dump(sample));
	const uint32_t weight = is_exact ? 1 : weight_of_chain(stack, number);

	vec_reserve(&stack->frames, limit + 1);
	stack->has_gaps = false;
	walk_chain(&walk, has_branches || is_exact, weight);
	if (has_branches)
		walk_branches(&walk);
	else if (is_exact && !unwound)
		walk_dump(&walk);
	else if (is_exact && walk_unwound(&walk, MIN(unwound_end(unwound), STACK_UNKNOWN)))
		ends->marked[unwound_by(unwound)][stack->end]++;
	stack->truncated = is_exact && stack->end != STACK_WHOLE && stack->end != STACK_UNKNOWN;
	if (!weight)
		return;
	stack_ends_count(ends, stack->end, stack->ends_in, weight);
	ends->largest_dump_bytes = MAX(ends->largest_dump_bytes, stack->dump_bytes);
}

void stack_unwind(struct stack *stack, const struct context *context, const struct sample *sample,
		  const struct recording *recording, uint32_t limit, u64_vec *chain)
{
	struct walk walk = walk_of(stack, context, sample, recording, limit);

	walk.chain = chain;
	walk_dump(&walk);
}
