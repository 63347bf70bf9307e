/* Names in the kernel, its modules and its BPF programs, from a table that is that kernel's own. */
#pragma once

#include "report/symbols/binary.h"

/* Starts on the symbols in the background. */
void kernel_prefetch(struct binaries *binaries, struct binary *kernel);
/* *address is as recorded, and becomes the address in the table. */
struct symbol *kernel_symbol(struct binaries *binaries, struct binary *binary, uint64_t *address);
