/* A binary's data by address, as it would be if it were loaded where it was linked. */
#pragma once

#include "base/table.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/encoding.h"

struct linked_part {
	uint64_t address;
	struct cursor bytes;
};

struct linked_memory {
	VEC(struct linked_part) parts;
	uint64_t size; /* of all those */
	size_t word_bytes;
	/* Some linkers leave a pointer zero in the file, and have its value only in a relocation.
	 */
	struct table relocated;
	u64_vec values;
};

/* `file` must outlast it. False if it is of the other byte order, or too large to read. */
MUST_USE bool linked_memory_open(struct linked_memory *memory, const struct elf_file *file);
/* From the address to the end of its segment's bytes. Empty if the file has none there. */
struct cursor linked_memory_at(const struct linked_memory *memory, uint64_t address);
/* The nth pointer or word from the address; 0 if the file has none there. */
uint64_t linked_memory_word(const struct linked_memory *memory, uint64_t address, uint64_t index);
void linked_memory_destroy(struct linked_memory *memory);
