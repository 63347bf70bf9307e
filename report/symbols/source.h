/* Source lines and inlined functions, from DWARF. */
#pragma once

#include "report/symbols/binary.h"

struct source_frame {
	const struct name *function; /* NULL: the symbol that holds the address */
	const char *file;	     /* NULL: unknown */
	int line;
};

typedef VEC(struct source_frame) source_frame_vec;

/* The file and line of an address. False if unknown. */
MUST_USE bool source_line(struct binaries *binaries, struct binary *binary, uint64_t address,
			  struct source_frame *frame);
/* Appends the functions that are active at an address, the innermost first; lines only if asked. */
void source_frames(struct binaries *binaries, struct binary *binary, uint64_t address,
		   bool with_lines, source_frame_vec *frames);
void source_index_free(struct source_index *index);
