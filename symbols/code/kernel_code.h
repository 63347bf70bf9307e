/*
 * The kernel's code: from its memory while the recorded boot lasts, and otherwise from its image.
 * The image also gives the source lines.
 */
#pragma once

#include "symbols/code/code.h"

/* Of the kernel, a module or a BPF program, whose bounds have been set. */
void kernel_code_find(struct code *code);
/* At an address as it was sampled. Returns how many bytes there were. */
size_t kcore_read(const struct kcore *kcore, uint64_t address, uint8_t *into, size_t size);
void kcore_free(struct kcore *kcore);
