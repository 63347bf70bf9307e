/*
 * The machine code behind an address that has been matched, from any kind of binary. Bytes come
 * only from what is proven to be the recorded code. Any thread may ask, and the crew is not used.
 */
#pragma once

#include "symbols/code/decoder.h"
#include "symbols/dwarf/debug_info.h"

/* An address as it was matched. A JIT may put other code there later, which has another tag. */
struct code_address {
	const struct binary *binary;
	uint64_t address;
	uint16_t tag; /* see struct symbol_match */
};

/* One function's. */
struct code {
	struct code_address at; /* as was asked */
	uint64_t start;		/* in those terms */
	uint64_t size_bytes;	/* 0: neither a symbol nor the unwind table has the address */
	bool is_unsized;	/* it is taken to end where the next symbol starts */

	/* Its symbols and debug info describe the code, at addresses that are higher by `shift`. It
	 * is the binary itself, unless that is a kernel whose image was found. */
	const struct binary *described_by;
	uint64_t shift;

	uint16_t machine;	   /* an EM_* of ELF */
	const struct kcore *kcore; /* that it is read from; or NULL */
	const char *trouble;	   /* why there are no bytes, and the fix; or NULL */
	const char *caveat;	   /* how they may differ from those that ran; or NULL */
};

/* Only where it starts and ends, which is cheaper. */
struct code code_bounds(struct code_address at);
struct code code_find(struct code_address at);
/* `address` is in the terms of `at`. Returns how many bytes there were. */
size_t code_read(const struct code *code, uint64_t address, uint8_t *into, size_t size);

/* The function's symbol as its file has it; or NULL. */
const char *code_symbol(struct code_address at);
/* With the types of its parameters, which tell C++'s overloads apart. NULL for other code. */
const struct name *code_signature(struct code_address at);
/* The file that has the code, which for a JIT is not the one that its binary is named after. */
const struct name *code_path(struct code_address at);

struct code_target {
	const struct name *name;     /* NULL: unknown */
	const struct binary *binary; /* NULL: it is in another, which is not known */
	uint64_t address, offset;    /* as that binary's addresses are matched, and from the name */
};

/*
 * Appends what an instruction refers to, as objdump would, to the text that `out` holds of it. The
 * instruction was decoded at its shifted address. Returns where it calls or jumps, if that is
 * known.
 */
struct code_target code_print_reference(const struct code *code,
					const struct instruction *instruction, struct out *out);

/* One thread's, each made when it is first needed. */
struct decoders {
	VEC(struct known_decoder {
		uint16_t machine;
		enum syntax syntax;
		struct decoder *decoder;
		const char *trouble;
	}) all;
};

/* NULL if the code has a trouble, which a missing decoder then is. */
struct decoder *decoders_for(struct decoders *decoders, struct code *code, enum syntax syntax);
void decoders_destroy(struct decoders *decoders);
