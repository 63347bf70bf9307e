/* Names in the kernel, its modules and its BPF programs, from a table that is that kernel's own. */
#pragma once

#include "symbols/image.h"

/* With the binary's lock. */
void kernel_load(const struct binary *binary);
/* `address` is in the terms of the table. */
const struct symbol *kernel_symbol(const struct binary *binary, uint64_t address);
/* As /proc/kallsyms: its own symbols, and those of each module that has proved to be the recorded
 * one. */
void kernel_print_table(const struct binary *kernel, struct out *out);
void kernel_forget_kallsyms(const struct binary *kernel);

/* The loaded kernel as its vmlinux describes it, which may be itself; NULL if none is found. */
const struct binary *kernel_image(const struct binary *kernel);
/* These two are of the kernel, a module or a BPF program. */
bool kernel_is_of_this_boot(const struct binary *binary);
/* The running kernel's symbol for a matched address, if that code is still where it was sampled. */
const struct symbol *kernel_symbol_now(const struct binary *binary, uint64_t address);
