/*
 * Distributions compress their debug files. libdw would inflate every section with zlib, which
 * takes longer than the rest of a short report, and before 0.189 it can't read zstd at all.
 */
#pragma once

#include "base/crew.h"
#include "symbols/elf/elf_file.h"

/*
 * Makes a file in memory of the debug sections that we read. False if `file` will do as it is.
 * `crew` may be NULL.
 */
bool elf_file_inflate(const struct elf_file *file, struct elf_file *inflated, struct crew *crew);
