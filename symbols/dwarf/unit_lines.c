#include "symbols/dwarf/unit_lines.h"

#include <dwarf.h>

struct unit_lines unit_lines_read(Dwarf_Die *unit)
{
	struct unit_lines read = {};
	Dwarf_Attribute attribute;
	Dwarf_Off offset, next;
	Dwarf_CU *owner = NULL;
	size_t file_count;

	if (!dwarf_getsrclines(unit, &read.lines, &read.count) &&
	    !dwarf_getsrcfiles(unit, &read.files, &file_count))
		return read;
	if (!dwarf_hasattr(unit, DW_AT_GNU_dwo_name) ||
	    dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) ||
	    dwarf_next_lines(dwarf_cu_getdwarf(unit->cu), offset, &next, &owner, &read.files,
			     &file_count, &read.lines, &read.count))
		return (struct unit_lines){};
	return read;
}

/* They are sorted, and where one run of code ends and the next begins, the end comes first. */
Dwarf_Line *unit_lines_find(const struct unit_lines *lines, uint64_t address)
{
	size_t low = 0, high = lines->count;
	bool is_end = true;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		Dwarf_Addr start = 0;

		dwarf_lineaddr(dwarf_onesrcline(lines->lines, middle), &start);
		if (start <= address)
			low = middle + 1;
		else
			high = middle;
	}

	Dwarf_Line *line = low ? dwarf_onesrcline(lines->lines, low - 1) : NULL;

	dwarf_lineendsequence(line, &is_end);
	return is_end ? NULL : line;
}
