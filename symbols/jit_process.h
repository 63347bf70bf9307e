/* What tells the JIT code of one process from that of another. */
#pragma once

#include "symbols/names.h"

struct jit_process {
	const struct name *dump; /* the jitdump file that it has mapped, if any */
};

static inline bool jit_process_equal(const struct jit_process *a, const struct jit_process *b)
{
	return a->dump == b->dump;
}
