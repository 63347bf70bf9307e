/* What the loaders of the programs that include counter.bpf.h share. */
#pragma once

#include "bpf/object.h"

/* `pinned` is what counter_must_be_pinned() said. */
MUST_USE struct sift_error *counter_object_open(struct object *object, const char *elf,
						size_t elf_size, const void *constants,
						size_t constants_size, bool pinned);
