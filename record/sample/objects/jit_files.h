/* For --save-objects: the maps and dumps of JITs, which grow until a file of the recording ends. */
#pragma once

#include "base/table.h"
#include "record/sample/objects/code_map.h"
#include "record/sample/objects/keeper.h"

struct jit_files {
	VEC(struct jit_file) held; /* open, as their container may be gone by the end */
	struct table seen;
};

void jit_files_hold_map(struct jit_files *files, uint32_t pid);
void jit_files_hold_dump(struct jit_files *files, const struct code_map *map);
/* As they are now. */
void jit_files_save(const struct jit_files *files, struct keeper *keeper, const char *recording);
void jit_files_destroy(struct jit_files *files);
