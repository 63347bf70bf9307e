/*
 * From bytes to instructions: Zydis for x86, and LLVM for arm64. Each is loaded at its first use,
 * so that no other command starts the slower for it. A decoder belongs to one thread.
 */
#pragma once

#include "base/out.h"

#define MAX_INSTRUCTION_BYTES 15

/* Of x86. */
enum syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
};

enum flow {
	FLOW_ON,
	FLOW_JUMP,
	FLOW_BRANCH, /* a jump that may not be taken */
	FLOW_CALL,
	FLOW_RETURN,
};

enum reference {
	REFERS_TO_NOTHING,
	REFERS_TO_CODE, /* or to a constant in it. The text ends with that address. */
	REFERS_TO_DATA, /* with an indirect call or jump: to where its target is kept */
};

struct instruction {
	uint32_t size_bytes; /* at least 1, also of bytes that are no instruction */
	bool is_valid;
	enum flow flow;
	enum reference reference;
	uint64_t referred;
	char text[160];
};

struct decoder;

/*
 * For an EM_* of ELF. NULL with what is lacking, and the fix, in `trouble`. Only one thread at a
 * time may call it, as LLVM registers its targets without a lock.
 */
struct decoder *decoder_new(uint16_t machine, enum syntax syntax, const char **trouble);
/* `size` is not 0. */
void decoder_read(struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
		  struct instruction *instruction);
/* Only its size, which is faster; 0 if the bytes are no instruction. */
uint32_t decoder_measure(struct decoder *decoder, const uint8_t *bytes, size_t size);
void decoder_free(struct decoder *decoder);
