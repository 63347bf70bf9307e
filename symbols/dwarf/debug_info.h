/*
 * Source lines and inlined functions, from DWARF or a Go program's table, for addresses that have
 * been matched. Any thread may ask. One binary's debug info is read by one thread at a time.
 */
#pragma once

#include "base/md5.h"
#include "symbols/binary.h"

struct source_line {
	const struct name *file; /* NULL: unknown */
	int number;
};

struct inline_level {
	const struct name *function; /* NULL: the symbol that holds the address */
	struct source_line line;
	const char *linkage; /* the function's name, whatever the style */
	bool is_outermost;   /* so it is the symbol's function, if perhaps under another name */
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

/* What is known of a source file as it was compiled. */
struct source_facts {
	const char *folder;	    /* that the compiler ran in; or NULL */
	const struct md5 *checksum; /* or NULL */
	uint64_t size_bytes;	    /* 0: unknown */
	uint64_t built_ns; /* on the wall clock: the code had been made by then. 0: unknown. */
};

/* Of the file of the line at this address. */
struct source_facts debug_info_source(const struct binary *binary, uint64_t address);
/* From now on its debug info is read without the crew, which only some threads may call. */
void debug_info_spare_crew(const struct binary *binary);

struct debug_index;
void debug_index_free(struct debug_index *index);
