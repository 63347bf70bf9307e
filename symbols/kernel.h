/* Names in the kernel, its modules and its BPF programs, from a table that is that kernel's own. */
#pragma once

#include "symbols/image.h"

/* With the binary's lock. */
void kernel_load(const struct binary *binary);
/* `address` is in the terms of the table. */
const struct symbol *kernel_symbol(const struct binary *binary, uint64_t address);
void kernel_forget_kallsyms(const struct binary *kernel);
