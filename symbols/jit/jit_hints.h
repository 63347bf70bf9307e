/* Why JIT code has no name, and what to do about it in the runtime that made it. */
#pragma once

#include "symbols/binary.h"

/* What came of looking for a process's file. Of several files, the last of these tells most. */
enum jit_finding {
	JIT_MISSING,
	JIT_TOO_OLD,
	JIT_DUMP_MISSING,
	JIT_EMPTY,
	JIT_TOO_NEW,
	JIT_REPLACED,
	JIT_UNREADABLE,
	JIT_FOREIGN,
	JIT_FOUND,
};

/* Lasts as long as the binary. */
const char *jit_hint(const struct binary *binary, enum jit_finding finding);
