/*
 * Source lines and inlined functions, from DWARF or a Go program's table, for addresses that have
 * been matched. Any thread may ask. One binary's debug info is read by one thread at a time.
 */
#pragma once

#include "symbols/binary.h"

struct source_line {
	const struct name *file; /* NULL: unknown */
	int number;
};

struct inline_level {
	const struct name *function; /* NULL: the symbol that holds the address */
	struct source_line line;
};

typedef VEC(struct inline_level) inline_level_vec;

/* The functions that are active at an address, the innermost first. There is at least one. */
struct inlines {
	uint32_t count;
	struct inline_level levels[];
};

/* False once it is known to have none, which is cheap to ask. */
bool debug_info_may_exist(const struct binary *binary);
struct source_line debug_info_line(const struct binary *binary, uint64_t address);
/* Lasts as long as the binary. NULL without debug info. */
const struct inlines *debug_info_inlines(const struct binary *binary, uint64_t address,
					 bool with_lines);

struct debug_index;
void debug_index_free(struct debug_index *index);
