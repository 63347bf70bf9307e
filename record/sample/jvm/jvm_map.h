/*
 * Looks after the map that a JVM has written. A report may come when the JVM's container is gone,
 * or when nothing shows any more that the file's owner ran it, so then it needs a copy of ours. And
 * a JVM that ends while it writes leaves half a map, so the last whole one is held on to.
 */
#pragma once

#include <time.h>

#include "record/sample/jvm/jvm_attach.h"

struct jvm_map {
	char *text; /* the last whole one; NULL: none yet */
	size_t size;
	struct timespec modified;
};

/* Takes the JVM's file, if that is whole and was written since `since`, on the wall clock. */
void jvm_map_collect(struct jvm_map *map, const struct jvm_address *jvm, uint64_t since_ns);
void jvm_map_destroy(struct jvm_map *map);
