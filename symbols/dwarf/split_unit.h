/*
 * With split DWARF, a binary keeps a skeleton of each unit: its lines and its addresses. The tree
 * of functions is in another file, and refers to those addresses by number. libdw joins the two
 * only if it found that file itself, so here they are joined by hand.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/dwarf/dwo_file.h"

struct skeleton {
	struct dwo_identity is;
	const char *folder, *name; /* where the compiler ran, and the .dwo that it wrote */
	uint8_t address_bytes;
	uint64_t base_address, addresses_offset, ranges_offset;
	Dwarf *dwarf;
};

struct split_unit {
	Dwarf_Die root;
	struct skeleton skeleton;
	struct elf_file extract;
	Dwarf *dwarf;
	struct cursor info, addresses, ranges;
};

struct code_range {
	uint64_t start, end;
};

typedef VEC(struct code_range) code_range_vec;

/* False if the unit is a whole one. */
MUST_USE bool skeleton_read(struct skeleton *skeleton, Dwarf_Die *unit);
/* NULL unless the file has the unit with the skeleton's id. The file may be closed afterwards. */
struct split_unit *split_unit_open(const struct skeleton *skeleton, const struct dwo_file *file);
/* Appends the code of one of its DIEs. */
void split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, code_range_vec *ranges);
void split_unit_free(struct split_unit *unit);
