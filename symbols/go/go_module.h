/*
 * Where the parts of a Go program's table are. The table has a section of its own only with some
 * linkers, and doesn't always say where the code starts. The runtime's `moduledata` knows all of
 * it, and is found by what it points at.
 */
#pragma once

#include "symbols/elf/linked_memory.h"

/* Named after the first release that wrote it. */
enum go_format {
	GO_1_16,
	GO_1_18,
	GO_1_20,
};

/* A linker may move apart the pieces of a very large program's code. */
struct go_text {
	uint64_t offset, address;
};

struct go_module {
	struct linked_memory memory;
	enum go_format format;
	uint32_t instruction_bytes; /* the unit of steps through code */
	uint64_t function_count;
	struct cursor names, units, files, values, functions;
	uint64_t functions_address;
	/* From Go 1.18, what a function's entry and its data are counted from. */
	VEC(struct go_text) texts;
	uint64_t function_data_address;
};

/* Cheap if it is no Go program. The module is to be destroyed either way. */
MUST_USE bool go_module_find(struct go_module *module, const struct elf_file *file);
void go_module_destroy(struct go_module *module);
