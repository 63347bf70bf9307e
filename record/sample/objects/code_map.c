#include "record/sample/objects/code_map.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/links.h"
#include "base/text.h"
#include "format/identity.h"
#include "record/sample/objects/salvage.h"

#define MAX_VDSO_BYTES MIB

struct code_map code_map_of(const struct mmap2_record *record, uint64_t time)
{
	struct code_map map = {.pid = record->pid,
			       .protection = record->protection,
			       .flags = record->flags,
			       .start = record->start,
			       .length = record->length,
			       .offset = record->offset,
			       .time = time,
			       .path = record->path};

	if (record->header.misc & MISC_MMAP_BUILD_ID) {
		map.id = build_id_from(record->build_id, record->build_id_size);
	} else {
		map.major = record->major;
		map.minor = record->minor;
		map.inode = record->inode;
	}
	return map;
}

/* "start-end perms offset major:minor inode path" */
static bool parse_map(const char *line, struct code_map *map)
{
	uint64_t end, major, minor;

	if (!scan_hex(&line, &map->start) || *line++ != '-' || !scan_hex(&line, &end) ||
	    strlen(line) < 6)
		return false;
	map->protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
			  (line[3] == 'x' ? PROT_EXEC : 0);
	map->flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 6;
	if (!scan_hex(&line, &map->offset) || *line++ != ' ' || !scan_hex(&line, &major) ||
	    *line++ != ':' || !scan_hex(&line, &minor) || *line++ != ' ' ||
	    !scan_u64(&line, &map->inode))
		return false;
	line += strspn(line, " ");
	map->path = *line ? line : "//anon";
	map->length = end - map->start;
	map->major = (uint32_t)major;
	map->minor = (uint32_t)minor;
	return true;
}

void code_maps_parse(char *text, uint32_t pid, code_map_vec *maps)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		struct code_map map = {.pid = pid};

		if (parse_map(line, &map))
			vec_push(maps, map);
	}
}

static bool has_build_id(int fd, const struct build_id *id)
{
	const struct build_id found = build_id_of_file(fd);

	return build_id_equal(id, &found);
}

static int open_if_mapped(const struct code_map *map, const char *place, struct stat *status)
{
	scoped(fd) int fd = open_regular(place, status);

	if (fd < 0)
		return -1;
	if (map->id.size ? !has_build_id(fd, &map->id) : status->st_ino != map->inode)
		return -1;
	return take_fd(&fd);
}

/* Only root may use map_files, but the process may still have a file open that has no name. */
static int open_by_descriptor(const struct code_map *map, struct stat *status)
{
	scoped(memory) char *folder = xformat("/proc/%u/fd", map->pid);
	scoped(strings) string_vec places = {};

	links_to_file(folder, map->path, &places);
	vec_each(place, &places) {
		const int fd = open_if_mapped(map, *place, status);

		if (fd >= 0)
			return fd;
	}
	return -1;
}

int code_map_open_memory(const struct code_map *map)
{
	scoped(memory) char *path = xformat("/proc/%u/mem", map->pid);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static int copy_vdso(const struct code_map *map, struct stat *status)
{
	const size_t size = (size_t)MIN(map->length, MAX_VDSO_BYTES);
	scoped(fd) int memory = code_map_open_memory(map);
	scoped(fd) int copy = memfd_create("vdso", MFD_CLOEXEC);
	scoped(memory) uint8_t *image = xcalloc(size, 1);

	if (memory < 0 || copy < 0 || !pread_all(memory, image, size, map->start) ||
	    write_all(copy, image, size) || fstat(copy, status) < 0)
		return -1;
	return take_fd(&copy);
}

static int open_salvaged(const struct code_map *map, struct stat *status)
{
	scoped(fd) int fd = salvage_library(map);

	if (fd < 0 || fstat(fd, status) < 0 || (map->id.size && !has_build_id(fd, &map->id)))
		return -1;
	return take_fd(&fd);
}

/* As the process sees it, which in a container is not what we see at that path. */
int code_map_open(const struct code_map *map, struct stat *status)
{
	if (equal(map->path, VDSO_NAME))
		return copy_vdso(map, status);

	scoped(memory) char *exact = xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid,
					     map->start, map->start + map->length);
	scoped(memory) char *rooted = xformat("/proc/%u/root%s", map->pid, map->path);
	scoped(memory) char *program = xformat("/proc/%u/exe", map->pid);
	scoped(memory) char *maps = xformat("/proc/%u/map_files", map->pid);
	const char *const places[] = {exact, rooted, map->path, program};
	scoped(strings) string_vec others = {};
	int fd = -1;

	array_each(place, places)
		if ((fd = open_if_mapped(map, *place, status)) >= 0)
			return fd;
	/* A map that has been split since is no longer listed under its range. */
	if (!geteuid())
		links_to_file(maps, map->path, &others);
	if (others.count)
		fd = open_if_mapped(map, *others.items, status);
	if (fd < 0)
		fd = open_by_descriptor(map, status);
	return fd >= 0 ? fd : open_salvaged(map, status);
}
