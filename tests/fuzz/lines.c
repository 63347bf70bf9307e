#include "base/cleanup.h"
#include "symbols/dwarf/line_table.h"
#include "tests/fuzz/targets.h"

/* The input is a .debug_line, and serves as its strings too. */
void fuzz_lines(const uint8_t *data, size_t size)
{
	const struct cursor all = cursor_over(data, size);
	scoped(line_table) struct line_table table = {};
	struct line_row row;

	line_table_open(&table, &(struct line_sections){all, all, all, size && !data[0]}, "/");
	vec_each(file, &table.files)
		if (file->name && !strlen(file->name))
			abort();
	for (uint64_t address = 1; address < 0x4000; address += 13)
		if (line_table_find(&table, address, &row) && row.address > address)
			abort();
}
