/*
 * The code at a file's entry is outermost, though its CFI, if it has any, may not know that. This
 * finds it for those who have not loaded the file's symbols.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/brief_rule.h"

#define ENTRY_FUNCTION "_start"
/* The loader's entry makes two calls within this distance, and a program's one. */
#define ENTRY_BYTES 80

struct entry_code {
	/* ENTRY_FUNCTION, if it is at the entry and has a size: outermost whatever its CFI. */
	struct address_range start_function;
	/* From the entry to the first symbol with a size. That is outermost if it has no CFI. */
	struct address_range nameless;
};

/* As far as binary_is_near_entry() reaches. Empty if the file has no entry. */
struct address_range entry_code_vicinity(const struct elf_file *file);
/* False if the symbols are too many to be worth it, or can't be read. */
MUST_USE bool entry_code_read(struct entry_code *code, const struct elf_file *file);
