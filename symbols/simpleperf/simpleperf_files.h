/*
 * Android's simpleperf stores the symbols of the files that were hit in a header feature. That has
 * a layout of its own at first, and later protobuf messages.
 */
#pragma once

#include "format/cursor.h"
#include "symbols/symbol_table.h"

enum simpleperf_kind {
	SIMPLEPERF_KERNEL,
	SIMPLEPERF_MODULE,
	SIMPLEPERF_ELF,
	SIMPLEPERF_DEX,
	SIMPLEPERF_SYMBOL_MAP,
};

struct simpleperf_file {
	const struct name *path;
	uint64_t kind;
	uint64_t code_address; /* where its code starts, in the terms of its symbols */
	/* Where that is in an ELF file, or in a module's memory. Old releases don't say. */
	uint64_t code_offset;
	bool has_code_offset;
	VEC(struct symbol) symbols;
};

/* Takes the next file off the feature. False at its end, or at damage. To be destroyed if true. */
MUST_USE bool simpleperf_file_read(struct simpleperf_file *file, struct cursor *feature,
				   bool is_protobuf, struct names *names);
void simpleperf_file_destroy(struct simpleperf_file *file);
