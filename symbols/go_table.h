/* The table in which a Go program describes its own functions, even when it is stripped. */
#pragma once

#include "base/macros.h"

struct go_table;

/* What a Go function has done to the stack, at one of its instructions. */
struct go_frame {
	bool is_known;	     /* false: it is no Go code */
	bool is_outermost;   /* nothing called it, as with runtime.goexit */
	bool switches_stack; /* it sets the stack pointer, so `size_bytes` can't be relied on */
	uint32_t size_bytes; /* by which the stack pointer is lower than at its entry */
};

/* `table` may be NULL. Any thread may ask. */
struct go_frame go_table_frame(const struct go_table *table, uint64_t address);
