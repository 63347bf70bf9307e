/*
 * Symbols by address. Loading only sorts them: choosing among aliases and demangling wait until an
 * address is looked up, since a profile touches few of a binary's symbols.
 */
#pragma once

#include "report/symbols/names.h"

enum binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

struct symbol {
	uint64_t start, end;
	const char *mangled; /* kept alive by whoever loaded the table */
	const struct name *name;
	uint8_t binding;
	bool unsized; /* it ends at the next symbol, if that is before `end` */
	bool is_stub; /* of the PLT */
};

struct symbol_table {
	VEC(struct symbol) all;
	bool last_alias_wins;
};

/* Symbols with one address keep their order. */
void symbol_table_sort(struct symbol_table *table);
/* With its name filled in; or NULL. */
struct symbol *symbol_table_find(struct symbol_table *table, uint64_t address, struct names *names);
const struct name *symbol_name(struct symbol *symbol, struct names *names);
