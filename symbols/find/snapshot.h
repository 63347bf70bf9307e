/*
 * A file that is mapped kills its reader when it is cut short, and changes under it when it is
 * written to. Compilers and cp do both. So where binaries are live, a file is copied into memory.
 * Only what gives names and unwind rules is copied: the code itself reads as zeros.
 */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf/elf_file.h"

/*
 * As elf_file_open(). It isn't copied, and errno is ESTALE, while it is being written to, or if it
 * lacks the wanted id, which may be empty.
 */
MUST_USE bool snapshot_or_map(struct binaries *binaries, struct elf_file *file, const char *path,
			      const struct build_id *wanted);
