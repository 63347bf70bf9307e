/* Naming an address of a binary. Any thread may ask. */
#pragma once

#include "symbols/binary.h"

/* An address as it was sampled. */
struct code_point {
	uint64_t offset;      /* in a binary that is a file; otherwise the address itself */
	uint64_t time;	      /* for code that a JIT has replaced; UINT64_MAX: the latest */
	uint64_t received_ns; /* on our monotonic clock: a JIT had named the code by then */
	uint32_t pid;
	/* It is just past a call. That may be its function's last instruction, so the byte before
	 * counts. */
	bool is_return;
	bool wants_linkage;
};

/* Addresses are in the terms of the binary's symbols and debug info. */
struct symbol_match {
	const struct name *function; /* NULL: it has no name */
	const struct name *linkage;  /* if it was wanted: see symbol_linkage() */
	uint64_t address, function_start;
	bool is_return;	  /* as was asked, unless no call came before it */
	bool is_fleeting; /* the answer may be another at another time */
	/* Tells the code that a JIT had there then from what it had at other times. 0: unknown. */
	uint16_t code_tag;
};

struct symbol_match binary_match(const struct binary *binary, const struct code_point *point);
/* Makes a match of this offset faster, if that follows soon but not at once. */
void binary_expect(const struct binary *binary, uint64_t offset);
/* The address of a point that has been matched before. */
uint64_t binary_address(const struct binary *binary, uint64_t offset);
/* Of one that has been matched: it is a file, and we don't have it. */
bool binary_lacks_file(const struct binary *binary);

/* The build id that was recorded, or else that of the file, if that proves to be the right one. */
struct build_id binary_build_id(const struct binary *binary);

/* Whether a stack can start in a binary. */
enum start_code {
	START_CODE_NONE,
	START_CODE_MAYBE,
	START_CODE_C_LIBRARY,
};

/* `pid` is as in a code point. */
enum start_code binary_start_code(const struct binary *binary, uint32_t pid);
/* Is this address, as it was matched, in the few instructions that a process starts with? */
bool binary_is_near_entry(const struct binary *binary, uint64_t address);
/* Of an address without a name in a C library: is it in the function that calls main, or a thread?
 */
bool binary_is_nameless_start(const struct binary *binary, uint64_t address);
