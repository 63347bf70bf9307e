/* Where binaries and their debug files are looked for. A candidate must prove to be the right one.
 */
#pragma once

#include "report/symbols/binary.h"

/* Opens binary->file, or sets binary->trouble. */
MUST_USE bool locate_binary(struct binaries *binaries, struct binary *binary);
/* Opens binary->debug_file, if there is one. */
void locate_debug_file(struct binaries *binaries, struct binary *binary);
/* Opens binary->shared_file, which `from` refers to by this path and id. */
MUST_USE bool locate_shared_file(struct binaries *binaries, struct binary *binary,
				 const struct elf_file *from, const char *path, struct build_id id);
/* Opens binary->file as the kernel's vmlinux. */
MUST_USE bool locate_vmlinux(struct binaries *binaries, struct binary *kernel);
/* The path of one of the files that perf's cache keeps for a build id. To be freed. */
char *locate_in_perf_cache(const struct build_id *id, const char *file);
void locate_close_debuginfod(struct debuginfod *debuginfod);
