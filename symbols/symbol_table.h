/*
 * Symbols by address. A table is filled, sealed, and then read by any number of threads. Choosing
 * among aliases and demangling wait for a lookup, since a profile touches few of the symbols.
 */
#pragma once

#include "symbols/names.h"

#define MAX_SYMBOLS (BIT(28) - 1)

enum binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

struct symbol {
	uint64_t start;
	const char *mangled;		 /* kept alive by whoever loaded the table */
	const struct name *_Atomic name; /* symbol_name()'s, which is the same for every thread */
	uint32_t size;
	uint32_t binding : 2;
	uint32_t unsized : 1;	 /* it ends at the next symbol, if that comes before its size */
	uint32_t is_stub : 1;	 /* of the PLT */
	uint32_t enclosing : 28; /* the index after the nearest aliases that reach past its start */
};

struct symbol_table {
	VEC(struct symbol) all;
	bool last_alias_wins;
	/* For each of equal steps from `base`, how many symbols start before it. */
	u32_vec steps;
	uint64_t base;
	unsigned int step_bits;
};

static inline uint32_t symbol_size(uint64_t bytes)
{
	return (uint32_t)MIN(bytes, UINT32_MAX);
}

/* After adding symbols. Those with one address keep their order. */
void symbol_table_seal(struct symbol_table *table);
/* The innermost that holds the address, however deep they nest; or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address,
				       struct names *names);
/* One of the first that start after the address; or NULL. */
const struct symbol *symbol_table_next(const struct symbol_table *table, uint64_t address);
/* Asks the CPU for the memory that finding the address will read. */
void symbol_table_expect(const struct symbol_table *table, uint64_t address);
const struct name *symbol_name(const struct symbol *symbol, struct names *names);
/*
 * The name that the linker has for it, whatever the style of `names`. As that style sways the
 * choice among aliases, the usual choice is made anew in `table`, unless that is NULL.
 */
const struct name *symbol_linkage(const struct symbol *symbol, const struct symbol_table *table,
				  struct names *names);
void symbol_table_destroy(struct symbol_table *table);
