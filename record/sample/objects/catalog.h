/* What the files behind the target's code are: each version of each is looked into once. */
#pragma once

#include "base/table.h"
#include "format/saved.h"
#include "record/sample/objects/code_map.h"

struct saved_object {
	char *path;
	bool is_elf;
	struct build_id id;
	struct fingerprint fingerprint; /* if it has no id */
	struct extent extent;		/* of the ELF file within the mapped one */
	uint64_t version;		/* of the mapped file, if there is a fingerprint */
	bool is_cached, is_saved;
};

struct catalog {
	VEC(struct saved_object *) objects;
	struct table by_key;
};

/* NULL if the file that was mapped can't be had any more. `clock` is that of the map's time. */
struct saved_object *catalog_identify(struct catalog *catalog, const struct code_map *map,
				      int clock);
/* Opens it again, through a map of it. False if that leads to another version by now. */
MUST_USE bool saved_object_reopen(const struct saved_object *object, const struct code_map *map,
				  struct original *original);
void catalog_destroy(struct catalog *catalog);
