/* A call chain, as the kernel found it. It knows nothing of the code, so some of it needs mending.
 */
#include "replay/stack/walk.h"

/* The default of kernel.perf_event_max_stack. */
#define KERNEL_MAX_STACK 127
#define MAX_STRAY_FRAMES 2

/* Says whether some were left out. The first address of each context is where that was stopped. */
static bool copy_frames(const struct walk *walk, bool kernel_only)
{
	const struct sample *sample = walk->sample;
	struct stack *stack = walk->stack;
	struct frame *next = stack->frames.items, *end = next + walk->limit;
	const unaligned_u64 *chain = sample->callchain,
			    *chain_end = chain + sample->callchain_count;
	enum cpu_mode mode = MODE_USER;
	bool is_return = false;

	for (; chain < chain_end; chain++) {
		uint64_t ip = *chain;

		if (likely(ip < CONTEXT_FIRST)) {
			if (unlikely(next == end))
				break;
			*next++ = (struct frame){ip, NULL, mode, is_return};
			is_return = walk->has_return_addresses;
			continue;
		}
		mode = ip == PERF_CONTEXT_KERNEL ? MODE_KERNEL
		       : ip == PERF_CONTEXT_USER ? MODE_USER
						 : MODE_UNKNOWN;
		is_return = false;
		if (ip == CONTEXT_USER_DEFERRED || (kernel_only && mode == MODE_USER))
			break;
	}
	stack->frames.count = (size_t)(next - stack->frames.items);
	return chain < chain_end && *chain < CONTEXT_FIRST;
}

static enum frame_role role_at(const struct walk *walk, const struct frame *frame)
{
	return role_of(&walk->stack->roles, frame_resolve(frame, walk->context)->location.function);
}

/* Returns how many frames are not those of user space. */
static size_t mend_interrupted(const struct walk *walk)
{
	struct frame *frames = walk->stack->frames.items;
	/* It changes the function only at its first instruction, which is aligned. */
	const uint64_t unaligned = walk->stack->needs_lines ? 0 : 3;
	size_t count = 0;

	for (; count < walk->stack->frames.count && frames[count].mode != MODE_USER; count++)
		if (frames[count].is_return && !(frames[count].ip & unaligned) &&
		    role_at(walk, &frames[count - 1]) == FRAME_INTERRUPT)
			frames[count].is_return = false;
	return count;
}

/*
 * On arm64 a call leaves its return address in a register, and a function that calls no other
 * leaves it there. Its frame pointer is then still its caller's, and so the chain skips the caller.
 */
static void add_caller_of_leaf(const struct walk *walk, size_t leaf)
{
	const struct architecture *architecture = walk->architecture;
	struct stack *stack = walk->stack;
	struct frame *frames = stack->frames.items;
	uint64_t link;

	for (size_t i = leaf + 1; i < stack->frames.count; i++)
		if (frames[i].ip & ~architecture->code_mask)
			frames[i].ip = walk_unsigned(walk, frames[i].ip);
	if (!registers_get(&walk->sample->user_registers,
			   architecture->sampled[architecture->return_address], &link))
		return;

	const struct dwarf_facts *facts =
		walk_facts(walk, frame_resolve(&frames[leaf], walk->context));

	link = walk_unsigned(walk, link);
	if (!facts || !facts->rule || !unwind_rule_traits(facts->rule).returns_by_register ||
	    !context_code_at(walk->context, link - 1))
		return;
	memmove(&frames[leaf + 2], &frames[leaf + 1],
		(stack->frames.count - leaf - 1) * sizeof(*frames));
	frames[leaf + 1] = (struct frame){link, NULL, MODE_USER, true};
	stack->frames.count = MIN(stack->frames.count + 1, walk->limit);
}

static const struct binary *code_of(const struct walk *walk, const struct frame *frame)
{
	return frame->mode == MODE_USER
		       ? context_code_at(walk->context, frame->ip - frame->is_return)
		       : NULL;
}

/* Start-up code keeps no frame pointer, so a whole chain ends in it. */
static bool is_start(const struct walk *walk, const struct frame *frame,
		     const struct binary *binary, enum start_code start_code)
{
	struct resolved *resolved = frame_resolve(frame, walk->context);
	const struct location location = resolved->location;

	if (location.function)
		return role_of(&walk->stack->roles, location.function) == FRAME_START ||
		       role_at(walk, frame - 1) == FRAME_MAIN;
	if (start_code != START_CODE_C_LIBRARY || !walk->architecture)
		return binary_is_near_entry(binary, location.address);

	const struct unwind_rule *rule = walk_facts(walk, resolved)->rule;

	return (rule && unwind_rule_traits(rule).is_outermost) ||
	       binary_is_nameless_start(binary, location.address);
}

/* `last` is the outermost frame that is code, and is in `binary`. */
static enum stack_end judge_callers(const struct walk *walk, const struct frame *first,
				    const struct frame *last, const struct binary *binary)
{
	const enum start_code start_code = binary_start_code(binary, walk->context->scene->pid);

	/* What start-up code has in that register may lead to a few more addresses in its binary.
	 */
	for (const struct frame *frame = last;
	     start_code && frame > first && last - frame <= MAX_STRAY_FRAMES; frame--)
		if (code_of(walk, frame) == binary && is_start(walk, frame, binary, start_code))
			return STACK_WHOLE;
	return binary_lacks_file(binary) && !frame_resolve(last, walk->context)->location.function
		       ? STACK_UNKNOWN
		       : STACK_NO_FRAME_POINTER;
}

static void judge(const struct walk *walk, size_t leaf, bool is_at_limit)
{
	const struct frame *first = &walk->stack->frames.items[leaf];
	const struct frame *const outermost = &vec_last(&walk->stack->frames), *last = outermost;
	const struct binary *binary = code_of(walk, last);

	/* Where code keeps something else in that register, the kernel follows it into garbage. */
	if (!binary) {
		binary = code_of(walk, last = first);
		for (const struct binary *next; binary && (next = code_of(walk, last + 1)); last++)
			binary = next;
	}

	const enum stack_end end = !binary	   ? STACK_UNKNOWN
				   : last == first ? STACK_NO_FRAME_POINTER
						   : judge_callers(walk, first, last, binary);

	if (end != STACK_WHOLE && last == outermost && is_at_limit)
		walk_end(walk, STACK_TOO_DEEP, NULL);
	else
		walk_end(walk, end, binary);
}

/*
 * A function without a frame is followed by its caller's caller. Start-up code has none either, but
 * nothing with a frame comes after that.
 */
static bool has_gaps(const struct walk *walk, size_t leaf)
{
	bool met_frameless = false;

	for (size_t i = leaf; i < walk->stack->frames.count; i++) {
		const struct dwarf_facts *facts = walk_facts(
			walk, frame_resolve(&walk->stack->frames.items[i], walk->context));

		if (!facts || !facts->rule)
			continue;

		const struct unwind_traits traits = unwind_rule_traits(facts->rule);

		if (traits.is_outermost || traits.returns_by_register || traits.switches_stack)
			continue;
		if (traits.keeps_frame_pointer ? met_frameless : i == leaf)
			return true;
		met_frameless |= !traits.keeps_frame_pointer;
	}
	return false;
}

void walk_chain(const struct walk *walk, bool kernel_only, bool judges)
{
	struct stack *stack = walk->stack;
	const size_t most = walk->sample->decoded_for->sample_max_stack ?: KERNEL_MAX_STACK;
	const bool is_at_limit = copy_frames(walk, kernel_only) || stack->frames.count == most;
	const size_t leaf = mend_interrupted(walk);

	if (leaf == stack->frames.count) {
		walk_end(walk,
			 is_at_limit ? STACK_TOO_DEEP
			 : leaf	     ? STACK_WHOLE
				     : STACK_UNKNOWN,
			 NULL);
		return;
	}
	if (walk->architecture && walk->architecture->has_link_register &&
	    walk->has_return_addresses)
		add_caller_of_leaf(walk, leaf);
	if (judges)
		judge(walk, leaf, is_at_limit);
	stack->has_gaps = stack->needs_gaps && walk->architecture && has_gaps(walk, leaf);
}
