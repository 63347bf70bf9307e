/* How the recorder and the reader agree on which binary is meant. */
#pragma once

#include "format/features.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"
#define SAVED_OBJECTS_SUFFIX ".objects"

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

struct saved_name {
	char text[BUILD_ID_TEXT_BYTES];
};

/* What `record --save-objects` calls a file that the process `pid` had mapped. */
struct saved_name saved_object_name(const char *path, const struct build_id *id, uint32_t pid);
