/* A map of a live process, and the way to the very file that is behind it. */
#pragma once

#include <sys/stat.h>

#include "base/vec.h"
#include "format/features.h"

struct code_map {
	uint32_t pid, protection, flags;
	uint64_t start, length, offset;
	uint64_t time; /* 0: it was there when we looked */
	uint32_t major, minor;
	uint64_t inode;
	struct build_id id; /* the kernel gives this in the place of the inode */
	const char *path;
};

typedef VEC(struct code_map) code_map_vec;

/* The path stays the record's. */
struct code_map code_map_of(const struct mmap2_record *record, uint64_t time);
/* Appends those of a /proc/PID/maps, which may be NULL. The paths stay in its text. */
void code_maps_parse(char *text, uint32_t pid, code_map_vec *maps);
/* A file with the map's build id or inode, or else what memory has of it; or -1. */
int code_map_open(const struct code_map *map, struct stat *status);
/* The memory of its process; or -1. */
int code_map_open_memory(const struct code_map *map);
