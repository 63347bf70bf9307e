/*
 * A unit's line table, of DWARF 2 to 5. libdw allocates and sorts every row before it answers, of
 * which a unit from link-time optimisation has a million, and it drops the files' checksums. Here
 * the table's program is run once to note where it can be resumed, and a lookup runs one short
 * stretch.
 */
#pragma once

#include "base/md5.h"
#include "base/vec.h"
#include "format/cursor.h"

struct line_sections {
	struct cursor table; /* .debug_line, from the unit's table on */
	struct cursor strings, line_strings;
	bool is_swapped;
};

struct line_file {
	const char *folder;	    /* NULL if the name is absolute, or has none */
	const char *name;	    /* NULL: there is no such file */
	uint64_t size_bytes;	    /* 0: unknown */
	const struct md5 *checksum; /* or NULL */
};

typedef VEC(struct line_file) line_file_vec;

struct line_row {
	uint64_t address;
	uint32_t file, number;
};

/* It points into the sections. */
struct line_table {
	line_file_vec files;
	VEC(struct line_stretch) stretches; /* by start */
	const uint8_t *end, *operand_counts;
	uint8_t address_step, line_range, first_special;
	int8_t line_base;
	bool is_swapped;
};

/* `folder` is where the unit was compiled; or NULL. What is damaged is left out. */
void line_table_open(struct line_table *table, const struct line_sections *sections,
		     const char *folder);
/* False if no row covers the address. */
MUST_USE bool line_table_find(const struct line_table *table, uint64_t address,
			      struct line_row *row);
void line_table_destroy(struct line_table *table);
