/* The DWARF expressions that unwind rules may hold. */
#include <dwarf.h>

#include "symbols/unwind/unwind.h"

#define MAX_DEPTH 32
#define MAX_STEPS 256

struct evaluation {
	struct unwind_state *state;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
	bool failed, is_value;
};

static void push(struct evaluation *run, uint64_t value)
{
	if (run->depth == MAX_DEPTH)
		run->failed = true;
	else
		run->stack[run->depth++] = value;
}

static uint64_t peek(struct evaluation *run, uint64_t below)
{
	run->failed |= below >= run->depth;
	return run->failed ? 0 : run->stack[run->depth - 1 - below];
}

static uint64_t pop(struct evaluation *run)
{
	uint64_t value = peek(run, 0);

	run->depth -= !run->failed;
	return value;
}

static uint64_t read_register(struct evaluation *run, uint64_t number)
{
	run->failed |= number >= MAX_UNWIND_REGISTERS || !(run->state->known & BIT(number));
	return run->failed ? 0 : run->state->registers[number];
}

static uint64_t load(struct evaluation *run, uint64_t size)
{
	uint64_t value = 0;

	run->failed |= !unwind_read(run->state, pop(run), &value);
	return size < sizeof(value) ? value & (BIT(8 * size) - 1) : value;
}

static uint64_t combine(struct evaluation *run, uint8_t operation)
{
	uint64_t right = pop(run), left = pop(run);
	int order = COMPARE((int64_t)left, (int64_t)right);

	switch (operation) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_shra:
		return (uint64_t)((int64_t)left >> MIN(right, 63));
	case DW_OP_eq:
	case DW_OP_ne:
		return (order == 0) == (operation == DW_OP_eq);
	case DW_OP_lt:
	case DW_OP_ge:
		return (order < 0) == (operation == DW_OP_lt);
	case DW_OP_gt:
	case DW_OP_le:
		return (order > 0) == (operation == DW_OP_gt);
	case DW_OP_mod:
		run->failed |= !right;
		return right ? left % right : 0;
	case DW_OP_div:
		run->failed |= !right;
		return !right		     ? 0
		       : right == UINT64_MAX ? -left
					     : (uint64_t)((int64_t)left / (int64_t)right);
	default:
		run->failed = true;
		return 0;
	}
}

/* What an operation pushes. */
static uint64_t compute(struct evaluation *run, const Dwarf_Op *operation, uint64_t cfa)
{
	uint64_t top;

	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return operation->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return operation->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(run, operation->atom - DW_OP_breg0) + operation->number;
	case DW_OP_bregx:
		return read_register(run, operation->number) + operation->number2;
	case DW_OP_regx:
		run->is_value = true;
		return read_register(run, operation->number);
	case DW_OP_call_frame_cfa:
		return cfa;
	case DW_OP_plus_uconst:
		return pop(run) + operation->number;
	case DW_OP_deref:
		return load(run, sizeof(uint64_t));
	case DW_OP_deref_size:
		return load(run, operation->number);
	case DW_OP_dup:
		return peek(run, 0);
	case DW_OP_over:
		return peek(run, 1);
	case DW_OP_pick:
		return peek(run, operation->number);
	case DW_OP_swap:
		top = peek(run, 1);
		if (!run->failed)
			run->stack[run->depth - 2] = run->stack[run->depth - 1];
		pop(run);
		return top;
	case DW_OP_neg:
		return -pop(run);
	case DW_OP_not:
		return ~pop(run);
	case DW_OP_abs:
		top = pop(run);
		return (int64_t)top < 0 ? -top : top;
	case DW_OP_stack_value:
		run->is_value = true;
		return pop(run);
	default:
		return combine(run, operation->atom);
	}
}

/* A jump's distance is in bytes, from the end of its three. */
static size_t jump(const Dwarf_Op *operations, size_t count, const Dwarf_Op *from)
{
	uint64_t target = from->offset + 3 + (uint64_t)(int16_t)from->number;
	size_t at = 0;

	while (at < count && operations[at].offset != target)
		at++;
	return at;
}

bool unwind_evaluate(struct unwind_state *state, const Dwarf_Op *operations, size_t count,
		     uint64_t cfa, uint64_t *result, bool *is_value)
{
	struct evaluation run = {.state = state};

	for (size_t at = 0, steps = 0; at < count && !run.failed; steps++) {
		const Dwarf_Op *operation = &operations[at++];

		if (operation->atom == DW_OP_skip || operation->atom == DW_OP_bra)
			at = operation->atom == DW_OP_skip || pop(&run)
				     ? jump(operations, count, operation)
				     : at;
		else if (operation->atom == DW_OP_drop)
			pop(&run);
		else if (operation->atom != DW_OP_nop)
			push(&run, compute(&run, operation, cfa));
		run.failed |= steps > MAX_STEPS;
	}
	*result = pop(&run);
	*is_value = run.is_value;
	return !run.failed;
}
