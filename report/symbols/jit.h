/*
 * Code that a JIT made. /tmp/perf-PID.map has no times, so where lines overlap the later one wins.
 * A jitdump file has times, so code that was replaced keeps its name for the samples before that.
 */
#pragma once

#include "report/symbols/symbol_table.h"

struct binary;
struct binaries;

struct jit_code {
	struct symbol symbol;
	uint64_t since; /* a time, or a line number */
	uint64_t reach; /* the highest end of this and all code below it */
};

struct jit {
	VEC(struct jit_code) code; /* by start */
	struct arena arena;
	const struct name *dump_path; /* if the process mapped one */
	bool is_timed;
	uint64_t time; /* of the sample that is being resolved */
	uint64_t read_ns;
	uint64_t source_bytes;
	bool follows; /* the recording is live, so the file may still grow */
};

void jit_parse_map(struct jit *jit, char *text);
void jit_parse_dump(struct jit *jit, const uint8_t *data, size_t size);
/* The code at this address at jit->time; or NULL. */
struct jit_code *jit_find(const struct jit *jit, uint64_t address);
void jit_destroy(struct jit *jit);

/* The symbol lasts until the next call. */
struct symbol *jit_symbol(struct binaries *binaries, struct binary *binary, uint64_t address);
