/* Where binaries and their debug files are looked for. A candidate must prove to be the right one.
 */
#pragma once

#include "format/identity.h"
#include "symbols/image.h"

/* Opens the image's file, or sets the image's trouble. */
MUST_USE bool locate_binary(const struct binary *binary);
/* Opens the image's debug_file, if there is one. */
void locate_debug_file(const struct binary *binary);
/* Opens the image's shared_file, which `from` refers to by this path and id. */
MUST_USE bool locate_shared_file(const struct binary *binary, const struct elf_file *from,
				 const char *path, struct build_id id);
/* Opens the image's file as the kernel's vmlinux. */
MUST_USE bool locate_vmlinux(const struct binary *kernel);
/* What a copy of it is called among saved objects. */
struct saved_name locate_saved_name(const struct binary *binary);
/* The path of one of the files that perf's cache keeps for a build id. To be freed. */
char *locate_in_perf_cache(const struct build_id *id, const char *file);
void locate_close_debuginfod(struct debuginfod *debuginfod);
