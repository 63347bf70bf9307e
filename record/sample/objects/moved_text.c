#include "record/sample/objects/moved_text.h"

#include "base/cleanup.h"
#include "base/file.h"
#include "format/elf_layout.h"
#include "format/identity.h"

#define PROBES 16
#define PROBE_BYTES 256
#define MAX_TEXT_BYTES (UINT64_C(2048) * MIB)

enum likeness moved_text_compare(const struct code_map *map, int file)
{
	static const uint8_t blank[PROBE_BYTES];
	scoped(fd) int memory = code_map_open_memory(map);
	const uint64_t stride = MAX(map->length / PROBES, PROBE_BYTES);
	unsigned int same = 0, other = 0;

	for (uint64_t at = 0; memory >= 0 && at + PROBE_BYTES <= map->length; at += stride) {
		uint8_t loaded[PROBE_BYTES], stored[PROBE_BYTES];

		/* What is blank may not have been copied yet. */
		if (!pread_all(memory, loaded, PROBE_BYTES, map->start + at) ||
		    !pread_all(file, stored, PROBE_BYTES, map->offset + at) ||
		    !memcmp(loaded, blank, PROBE_BYTES))
			continue;
		*(memcmp(loaded, stored, PROBE_BYTES) ? &other : &same) += 1;
	}
	if (!same && !other)
		return LIKENESS_UNKNOWN;
	/* A breakpoint or a uprobe may be in one of many. */
	return other * 8 <= same ? LIKENESS_SAME : LIKENESS_OTHER;
}

bool moved_text_is_loaded(const struct code_map *map)
{
	scoped(memory) char *text = read_setting("/proc/%u/maps", map->pid);
	scoped(memory) code_map_vec maps = {};
	const size_t length = path_plain_length(map->path);

	code_maps_parse(text, map->pid, &maps);
	vec_each(other, &maps)
		if (path_plain_length(other->path) == length &&
		    !strncmp(other->path, map->path, length))
			return true;
	return false;
}

static bool is_of_file(const struct code_map *map)
{
	return map->inode && *map->path == '/' && !path_is_anonymous(map->path);
}

/* `is_enclosed`: the file is mapped on both sides, so this can be nothing but a hole in it. */
static bool restore_from(struct code_map *map, const struct code_map *neighbour, bool is_enclosed)
{
	const int64_t distance = (int64_t)(map->start - neighbour->start);
	struct stat status;
	struct extent code;

	if ((uint64_t)llabs(distance) > MAX_TEXT_BYTES)
		return false;

	scoped(fd) int file = code_map_open(neighbour, &status);

	for (unsigned int nth = 0;
	     file >= 0 && elf_layout_code_at(file, neighbour->offset, distance, nth, &code);
	     nth++) {
		struct code_map restored = *neighbour;

		if (map->length > align_up(code.size, 2 * MIB))
			continue;
		restored.start = map->start;
		restored.length = MIN(map->length, code.size);
		restored.offset = code.start;
		restored.protection = map->protection;

		const enum likeness likeness = moved_text_compare(&restored, file);

		if (likeness == LIKENESS_SAME || (likeness == LIKENESS_UNKNOWN && is_enclosed)) {
			restored.length = map->length;
			*map = restored;
			return true;
		}
	}
	return false;
}

void moved_text_restore(code_map_vec *maps)
{
	const struct code_map *end = maps->items + maps->count, *before = NULL,
			      *after = maps->items;

	vec_each(map, maps) {
		if (is_of_file(map))
			before = map;
		if (!(map->protection & PROT_EXEC) || !path_is_anonymous(map->path))
			continue;
		while (after < end && (after <= map || !is_of_file(after)))
			after++;

		/* A JIT may have thousands of maps, and only one beside a file is worth a look. */
		const bool follows = before && before == map - 1;
		const bool precedes = after < end && after == map + 1;
		const bool is_enclosed = before && after < end && before->inode == after->inode;

		if ((follows && restore_from(map, before, is_enclosed)) ||
		    (precedes && restore_from(map, after, is_enclosed)))
			before = map;
	}
}
