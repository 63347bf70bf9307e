/*
 * Code that a JIT made. /tmp/perf-PID.map has no times, so where lines overlap the later one wins.
 * A jitdump file has times, so code that was replaced keeps its name for the samples before that.
 */
#pragma once

#include "symbols/match.h"
#include "symbols/symbol_table.h"
#include "symbols/unwind.h"

struct jit_code {
	struct symbol symbol;
	uint64_t since; /* a time, or a line number */
	uint64_t reach; /* the highest end of this and all code below it */
};

struct jit {
	VEC(struct jit_code) code; /* by start */
	struct arena arena;	   /* its names */
	bool is_timed;
	uint64_t read_ns;
	uint64_t source_bytes;
};

/* These replace what it held. */
void jit_parse_map(struct jit *jit, char *text);
void jit_parse_dump(struct jit *jit, const uint8_t *data, size_t size);
/* The code that was at this address at that time; or NULL. */
const struct jit_code *jit_find(const struct jit *jit, uint64_t address, uint64_t time);
void jit_destroy(struct jit *jit);

/* With the binary's lock. */
void jit_load(const struct binary *binary);
struct symbol_match jit_match(const struct binary *binary, const struct code_point *point);
/* NULL if the JIT gave none for that code. Lasts as long as the binary. */
const struct unwind_rule *jit_unwind_rule(const struct binary *binary,
					  const struct code_point *point,
					  const struct architecture *architecture);
