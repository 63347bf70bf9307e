/* How the recorder and the reader agree on which binary is meant. */
#pragma once

#include "format/features.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"
#define SAVED_OBJECTS_SUFFIX ".objects"
#define SAVED_DEBUG_SUFFIX ".debug"
/* Marks an ELF file that was put together from the memory of a process. */
#define SALVAGED_SECTION ".salvaged"

/* These give an id of size 0 when there is none. */
struct build_id build_id_of_file(int fd);
struct build_id build_id_of_vdso(void);
/* Of the running kernel, or of one of its modules. */
struct build_id build_id_of_kernel(const char *module);

/* Our own vDSO, or NULL. */
const uint8_t *vdso_image(size_t *size);

/* Memory with no file behind it, where a JIT may have put code. */
bool path_is_anonymous(const char *path);
bool path_is_jitdump(const char *path);
/* A memfd may hold an ELF file as well. */
bool path_is_memfd(const char *path);
/* Without the " (deleted)" that the kernel adds. */
size_t path_plain_length(const char *path);

struct saved_name {
	char text[64];
};

/* What a copy of an ELF file is called, in the cache and among saved objects. */
struct saved_name saved_content_name(const struct build_id *id,
				     const struct fingerprint *fingerprint);
/* The same for a file that the process `pid` had mapped, and that has no fingerprint. */
struct saved_name saved_object_name(const char *path, const struct build_id *id, uint32_t pid);
