/* The table in which a Go program describes its own functions, even when it is stripped. */
#pragma once

#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symbol_table.h"

/* NULL unless it has a sound table, of Go 1.16 or later. `file` must outlast it. */
struct go_table *go_table_open(const struct elf_file *file);
void go_table_free(struct go_table *table);

/*
 * Appends a symbol for each function that has none. `symbols` must be sealed before, and again
 * after.
 */
void go_table_add_symbols(const struct go_table *table, struct symbol_table *symbols,
			  struct names *names);

/* What a Go function has done to the stack, at one of its instructions. */
struct go_frame {
	bool is_known;	       /* false: it is no Go code */
	bool is_outermost;     /* nothing called it, as with runtime.goexit */
	bool switches_stack;   /* it sets the stack pointer, so `size_bytes` can't be relied on */
	bool leaves_goroutine; /* it does that to run the scheduler, and never returns */
	uint32_t size_bytes;   /* by which the stack pointer is lower than at its entry */
};

/* `table` may be NULL. Any thread may ask. */
struct go_frame go_table_frame(const struct go_table *table, uint64_t address);
typedef void go_run_taker(void *context, uint64_t start, uint64_t end, struct go_frame frame);
/* Each range of code that has one known frame, in order. False if there are more than `most`. */
MUST_USE bool go_table_each_run(const struct go_table *table, uint64_t most, go_run_taker *take_run,
				void *context);
/* Without a file if it is no Go code. `table` may be NULL. */
struct source_line go_table_line(const struct go_table *table, uint64_t address,
				 struct names *names);
/* Appends the levels, the innermost first. False, and none, if the table doesn't know them. */
bool go_table_inlines(const struct go_table *table, uint64_t address, bool with_lines,
		      struct names *names, inline_level_vec *levels);
