#include "replay/stack/walk.h"
#include "symbols/jit/jit.h"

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

	if (likely(resolved->facts) || !location->binary ||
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

static void add_user_frame(struct stack *stack, uint64_t ip)
{
	if (stack->frames.count < stack->limit)
		vec_push(&stack->frames, (struct frame){ip, NULL, MODE_USER});
}

/* In call-stack mode, the branch records are the calls that have not returned yet. */
static void walk_branches(const struct walk *walk)
{
	const struct sample *sample = walk->sample;

	add_user_frame(walk->stack, sample->branches[0].to);
	for (uint32_t i = 0; i < sample->branch_count; i++)
		add_user_frame(walk->stack, sample->branches[i].from);
	walk_end(walk, STACK_UNKNOWN, NULL);
}

/* Judging a chain adds a tenth to the cost of a sample. For a note, a random few will do. */
static uint32_t weight_of_chain(const struct stack *stack, uint64_t number)
{
	if (stack->needs_ends || (uint32_t)number < CHAINS_JUDGED_FIRST)
		return 1;
	return hash_mix(number, 0) % CHAINS_PER_JUDGED ? 0 : CHAINS_PER_JUDGED;
}

void stack_walk(struct stack *stack, const struct context *context, const struct sample *sample,
		const struct recording *recording, uint64_t number, struct stack_ends *ends)
{
	const struct architecture *architecture = recording->unwinder;
	const struct walk walk = {stack, context, sample,
				  architecture && sample->user_registers.abi ==
							  PERF_SAMPLE_REGS_ABI_32
					  ? architecture->of_32_bits
					  : architecture,
				  !recording->chains_point_at_calls};
	bool has_branches = sample->branch_count &&
			    sample->decoded_for->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	bool has_dump = !has_branches && sample->stack_room && sample->user_registers.abi;
	const uint32_t weight = has_dump ? 1 : weight_of_chain(stack, number);

	vec_reserve(&stack->frames, stack->limit + 1);
	walk_chain(&walk, has_branches || has_dump, weight);
	if (has_branches)
		walk_branches(&walk);
	if (has_dump)
		walk_dump(&walk);
	stack->truncated = has_dump && stack->end != STACK_WHOLE && stack->end != STACK_UNKNOWN;
	if (!weight)
		return;
	stack_ends_count(ends, stack->end, stack->ends_in, weight);
	ends->largest_dump_bytes = MAX(ends->largest_dump_bytes, stack->dump_bytes);
}
