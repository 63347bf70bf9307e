/* The bytes are an ELF file, of which an unwind table is compiled. That must be sound. */
#include <elf.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/cursor.h"
#include "record/sample/stacks/table_compiler.h"
#include "tests/fuzz/targets.h"

#define MOST_CELLS 4096

static const union table_cell *read_cell(void *cells, __u32 cell)
{
	const unwind_table *table = cells;

	if (cell >= table->count)
		abort();
	return &table->items[cell];
}

void fuzz_cfi(const uint8_t *data, size_t size)
{
	scoped(fd) int fd = memfd_create("elf", MFD_CLOEXEC);
	struct cursor header = cursor_over(data, size);

	if (write_all(fd, data, size))
		abort();
	cursor_take(&header, offsetof(Elf64_Ehdr, e_machine));

	scoped(memory) unwind_table table = table_compile_for(
		cursor_u16(&header) == EM_AARCH64 ? "aarch64" : "x86_64", fd, MOST_CELLS);

	if (table.count > MOST_CELLS)
		abort();
	for (uint64_t offset = 0; offset < size + BIT(TABLE_SPAN_BITS); offset += 7)
		table_find_rule(&table, read_cell, offset);
}
