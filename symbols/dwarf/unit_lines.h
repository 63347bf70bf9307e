/*
 * The lines of a unit. libdw takes a DWARF 4 skeleton that has children for the other half, and
 * then won't give its lines. clang's -fsplit-dwarf-inlining and older rustc make those.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/macros.h"

/* It points into the unit's Dwarf. All is zero if the unit has none. */
struct unit_lines {
	Dwarf_Files *files;
	Dwarf_Lines *lines;
	size_t count;
};

struct unit_lines unit_lines_read(Dwarf_Die *unit);
/* NULL if none covers the address. */
Dwarf_Line *unit_lines_find(const struct unit_lines *lines, uint64_t address);
