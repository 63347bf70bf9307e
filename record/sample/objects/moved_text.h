/*
 * Programs copy their code to anonymous memory at its own address, to get it onto huge pages. To
 * the kernel that looks just like a JIT that takes the place of an unloaded library. Only the
 * memory itself tells the two apart.
 */
#pragma once

#include "record/sample/objects/code_map.h"

enum likeness {
	LIKENESS_UNKNOWN,
	LIKENESS_SAME,
	LIKENESS_OTHER,
};

/* Does the process have the file's bytes where `map` says? */
enum likeness moved_text_compare(const struct code_map *map, int file);
/* Is any of that file still mapped? If not, the same bytes are merely a copy. */
bool moved_text_is_loaded(const struct code_map *map);
/* In all the maps of a process, by address: those of moved code become the file's again. */
void moved_text_restore(code_map_vec *maps);
