/* What the loaders of the programs that include counter.bpf.h share. */
#pragma once

#include "bpf/object.h"

/*
 * Some kernels don't let BPF read how long a counter has run. It could then be multiplexed without
 * our knowing, so it must be pinned.
 */
bool counter_must_be_pinned(void);
MUST_USE struct sift_error *counter_object_open(struct object *object, const char *elf,
						size_t elf_size, const void *constants,
						size_t constants_size);
