/* The symbols of an ELF file. Their names point into it, so it must stay open. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* Appends those of the SHT_SYMTAB or SHT_DYNSYM section. False if there is none. */
bool elf_symbols_add(struct symbol_table *table, const struct elf_file *file,
		     uint32_t section_type);
/* Appends a symbol for each PLT stub. The table must be sealed before, and again after. */
void elf_symbols_add_stubs(struct symbol_table *table, const struct elf_file *file,
			   struct names *names);
