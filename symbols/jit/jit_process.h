/*
 * What tells the JIT code of one process from that of another. A pid won't do: it is used again,
 * and an exec keeps it. So a process here lasts from a fork or an exec to the next, or to its exit.
 */
#pragma once

#include "base/vec.h"
#include "symbols/names.h"

struct binary;

/* A process may embed several. Then the later of these counts, as it makes more code. */
enum jit_runtime {
	RUNTIME_UNKNOWN,
	RUNTIME_PYTHON,
	RUNTIME_NODE,
	RUNTIME_JVM,
};

struct jit_range {
	uint64_t start, end;
};

typedef VEC(struct jit_range) jit_range_vec;

/* What a fork passes on: the code that the parent then had, under the parent's names. */
struct jit_heritage {
	const struct binary *parent;
	uint32_t generations; /* of ancestors, this one included */
	uint32_t count;
	struct jit_range ranges[];
};

struct jit_process {
	const struct name *dump;	     /* the jitdump file that it has mapped, if any */
	const struct jit_heritage *heritage; /* or NULL */
	uint64_t born;			     /* on the clock of the records; 0: unknown */
	enum jit_runtime runtime;
};

static inline bool jit_process_equal(const struct jit_process *a, const struct jit_process *b)
{
	return a->dump == b->dump && a->heritage == b->heritage && a->born == b->born &&
	       a->runtime == b->runtime;
}

/* The runtime that a process has if it maps this file. */
enum jit_runtime jit_runtime_of(const char *path);
/* Keeps them few, if need be by covering what lies between them too. */
void jit_ranges_add(jit_range_vec *ranges, struct jit_range range);
/* Lasts as long as the parent. NULL if that has too many ancestors. */
const struct jit_heritage *jit_bequeath(const struct binary *parent, const jit_range_vec *ranges);
/* `heritage` may be NULL. */
bool jit_heritage_has(const struct jit_heritage *heritage, uint64_t address);
