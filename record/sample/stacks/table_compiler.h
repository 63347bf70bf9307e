/*
 * Compiles what a file says of its frames into an unwind table. Wherever the table has a rule, it
 * leads to the caller that the recorder's own unwinder would find. Any threads may call these.
 */
#pragma once

#include "base/vec.h"
#include "bpf/unwind_table.h"

typedef VEC(union table_cell) unwind_table;

/*
 * Never fails. What is no ELF file of this machine is a JIT's memory, and gets the guess of a frame
 * pointer. What can't be read, or would take more than `most_cells`, is left to the recorder.
 * The file is read and not mapped, as it may be rewritten meanwhile.
 */
unwind_table table_compile(int fd, size_t most_cells);
/* As it would be on another machine, named as by uname. */
unwind_table table_compile_for(const char *machine, int fd, size_t most_cells);
unwind_table table_compile_own_vdso(void);
/* One that has this rule everywhere. */
unwind_table table_of_one_rule(struct table_rule rule);
