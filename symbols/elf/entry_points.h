/* Where in an ELF file a probe can go: its functions, and the markers that <sys/sdt.h> leaves. */
#pragma once

#include "base/error.h"
#include "symbols/elf/elf_file.h"

struct entry_point {
	char *name;	 /* a function's, as the linker has it; or "provider:marker" */
	char *shown;	 /* a function's, demangled */
	char *arguments; /* a marker's, in the syntax of the assembler */
	uint64_t offset, size;
	uint64_t semaphore_offset; /* 0: it has none */
	bool is_indirect;	   /* the code only chooses a function, once */
};

struct entry_points {
	VEC(struct entry_point) functions, markers; /* each by name, then offset */
	bool is_go;
};

/* Offsets are those in the file. Functions also come from a debug file that is installed. */
MUST_USE struct sift_error *entry_points_read(struct entry_points *points, const char *path);
/* A probe anywhere else would change the program. `offset` is within the function. */
MUST_USE struct sift_error *entry_point_check_instruction(const struct entry_point *function,
							  const char *path, uint64_t offset);
void entry_points_destroy(struct entry_points *points);
