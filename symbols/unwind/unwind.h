/*
 * One step up a stack, from a copy of its top. The DWARF for an address is interpreted once, into
 * a rule that mostly says "this register is at that offset", so a step is a few loads.
 */
#pragma once

#include <elfutils/libdw.h>

#include "format/sample.h"
#include "symbols/binary.h"

#define MAX_UNWIND_REGISTERS 33

/* All register numbers are DWARF's. */
struct architecture {
	const char *name; /* as uname gives it */
	uint16_t elf_machine;
	uint8_t word_bytes, registers, stack_pointer, frame_pointer, return_address;
	uint8_t sampled_pc;		       /* perf's number for it */
	uint8_t sampled[MAX_UNWIND_REGISTERS]; /* perf's number for each register */
	uint64_t code_mask;		       /* a return address may be signed above this */
	bool has_link_register;		       /* a call leaves its return address there */
	const struct architecture *of_32_bits; /* for its tasks of that kind; or NULL */
};

/* NULL if we can't unwind it. */
const struct architecture *architecture_find(const char *name);

struct unwind_state {
	const struct architecture *architecture;
	uint64_t registers[MAX_UNWIND_REGISTERS], known;
	uint64_t pc;
	bool pc_is_exact; /* rather than a return address, which is just past its call */
	const uint8_t *stack;
	uint64_t stack_start, stack_size;
	bool read_past_end;
};

enum unwind_result {
	UNWIND_STEPPED,
	UNWIND_OUTERMOST,
	UNWIND_STUCK,
};

struct unwind_rule;

/* What a rule says of its frame. */
struct unwind_traits {
	bool is_outermost, is_signal_frame;
	bool keeps_frame_pointer;
	bool returns_by_register; /* it has not saved its return address */
	bool switches_stack;	  /* so only its frame pointer leads on */
};

struct unwind_traits unwind_rule_traits(const struct unwind_rule *rule);

MUST_USE bool unwind_begin(struct unwind_state *state, const struct architecture *architecture,
			   const struct sample *sample);
/* Of an address that has been matched. NULL if there is no unwind data. Any thread may ask. */
const struct unwind_rule *unwind_rule_for(const struct binary *binary, uint64_t address);
const struct unwind_rule *unwind_rule_compile(Dwarf_CFI *cfi, uint64_t address,
					      const struct architecture *architecture,
					      struct arena *arena);
/* With no rule, it follows the frame pointer. */
enum unwind_result unwind_step(struct unwind_state *state, const struct unwind_rule *rule);
/* Of a frame whose first instruction has not run. */
enum unwind_result unwind_undo_call(struct unwind_state *state);

static inline bool unwind_read(struct unwind_state *state, uint64_t address, uint64_t *value)
{
	const uint64_t offset = address - state->stack_start;
	const size_t size = state->architecture->word_bytes;

	if (likely(offset < state->stack_size && state->stack_size - offset >= size)) {
		*value = likely(size == sizeof(*value))
				 ? *(const unaligned_u64 *)(state->stack + offset)
				 : *(const unaligned_u32 *)(state->stack + offset);
		return true;
	}
	state->read_past_end |= offset < 64 * MIB;
	return false;
}

/* Runs a DWARF expression. *is_value says that the result is no address to load from. */
MUST_USE bool unwind_evaluate(struct unwind_state *state, const Dwarf_Op *operations, size_t count,
			      uint64_t cfa, uint64_t *result, bool *is_value);
