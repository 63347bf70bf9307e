/* The code of an ELF file. */
#pragma once

#include "symbols/code/code.h"
#include "symbols/symbol_table.h"

/* Sets the bounds to those of one of the table's symbols. */
void code_bound_by(struct code *code, const struct symbol_table *table,
		   const struct symbol *symbol);
/* Sets them from the unwind table, which stripping leaves, if that has the address. */
void file_code_bound_by_frames(struct code *code);
/* Sets the machine or the trouble, from the file that the code is described by. */
void file_code_find(struct code *code);
size_t file_code_read(const struct binary *binary, uint64_t address, uint8_t *into, size_t size);

/* A place in the GOT, with what the loader puts there: a symbol, or an address of the file's. */
struct linked_slot {
	uint64_t address;
	const char *name;
	uint64_t target;
};

/* Zero if there is none at that address. */
struct linked_slot file_code_slot(const struct binary *binary, uint64_t address);
