/*
 * The user's cache of binaries that have been sampled, by build id or fingerprint. It has a bounded
 * size, and drops what was least recently used. Any number of processes may use it at once, with no
 * lock. It is only ever a help, so nothing here fails.
 */
#pragma once

#include <limits.h>

#include "format/saved.h"

struct object_cache {
	bool is_open, is_counted;
	int folder; /* -1: there is none to be had */
	uint64_t limit_bytes, used_bytes;
};

/* False if this user has no place for a cache. */
MUST_USE bool object_cache_path(const char *name, char path[PATH_MAX]);
/* Marks an entry as used just now. */
void object_cache_touch(int folder, const char *path);

/* The cache starts zeroed, and is made when it is first needed. */
void object_cache_put(struct object_cache *cache, const char *name,
		      const struct original *original);
void object_cache_destroy(struct object_cache *cache);
