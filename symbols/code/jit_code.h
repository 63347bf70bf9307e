/* The code that a jitdump file holds. A JIT's map has only names. */
#pragma once

#include "symbols/code/code.h"

/* Sets the bounds, and the machine or the trouble. */
void jit_code_find(struct code *code);
size_t jit_code_read(const struct code *code, uint64_t address, uint8_t *into, size_t size);
/* What was at the address when the code was made. */
struct code_target jit_code_target(const struct code *code, uint64_t address);

struct jit_line {
	uint64_t address; /* from which it holds */
	struct source_line line;
};

typedef VEC(struct jit_line) jit_line_vec;

/* Those that the JIT gave, by address. False, and none, if its record of them is not sound. */
MUST_USE bool jit_code_lines(const struct code *code, jit_line_vec *lines);
/* The jitdump file that has the code; or NULL. */
const struct name *jit_code_dump(struct code_address at);
