#include "bpf/attr_map.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "bpf/filesystem.h"
#include "bpf/object.h"

#define ATTR_MAP_NAME "sift_leaders_1"
#define ATTR_MAP_ENTRIES 1024

static struct sift_error *check_layout(const struct attr_map *map)
{
	struct bpf_map_info info = {};
	uint32_t size = sizeof(info);

	if (!bpf_obj_get_info_by_fd(map->fd, &info, &size) && info.type == BPF_MAP_TYPE_HASH &&
	    equal(info.name, ATTR_MAP_NAME) && info.key_size == sizeof(struct leader_key) &&
	    info.value_size == sizeof(struct leader_entry))
		return NULL;
	return error_new(
		"%s has another layout: it belongs to perf, another program or another version, "
		"and is left alone. Give --bpf-attr-map another path",
		map->path);
}

struct sift_error *attr_map_lock(struct attr_map *map, const char *path)
{
	*map = (struct attr_map){path, -1, -1};
	if (!path)
		return NULL;

	scoped(memory) char *copy = xstrdup(path);
	const char *folder = dirname(copy);

	TRY(require_bpffs(folder));
	map->lock_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (map->lock_fd < 0 || TEMP_FAILURE_RETRY(flock(map->lock_fd, LOCK_EX)) < 0)
		return error_os(errno, "can't lock %s", folder);

	struct stat status;

	/* Whoever can write the map decides which programs we attach. */
	if (lstat(path, &status) == 0 && status.st_uid && status.st_uid != geteuid())
		return error_new("%s belongs to another user. Give --bpf-attr-map another path",
				 path);
	map->fd = bpf_obj_get(path);
	if (map->fd >= 0)
		return check_layout(map);
	if (errno == ENOENT)
		map->fd =
			bpf_map_create(BPF_MAP_TYPE_HASH, ATTR_MAP_NAME, sizeof(struct leader_key),
				       sizeof(struct leader_entry), ATTR_MAP_ENTRIES, NULL);
	if (map->fd < 0 || bpf_obj_pin(map->fd, path))
		return error_os(errno, "can't open the map %s", path);
	return NULL;
}

bool attr_map_find(const struct attr_map *map, const struct leader_key *key,
		   struct leader_entry *entry)
{
	return map->fd >= 0 && bpf_map_lookup_elem(map->fd, key, entry) == 0;
}

static bool remove_an_ended_leader(const struct attr_map *map)
{
	struct leader_entry entry;
	struct leader_key key;

	for (int status = bpf_map_get_next_key(map->fd, NULL, &key); !status;
	     status = bpf_map_get_next_key(map->fd, &key, &key)) {
		scoped(fd) int fd = attr_map_find(map, &key, &entry)
					    ? bpf_prog_get_fd_by_id(entry.ids[PART_FLUSH])
					    : -1;

		if (fd < 0 && errno == ENOENT)
			return bpf_map_delete_elem(map->fd, &key) == 0;
	}
	return false;
}

struct sift_error *attr_map_put(const struct attr_map *map, const struct leader_key *key,
				const struct leader_entry *entry)
{
	while (map->fd >= 0 && bpf_map_update_elem(map->fd, key, entry, BPF_ANY)) {
		if (errno != E2BIG)
			return error_os(errno, "can't write to the map %s", map->path);
		if (!remove_an_ended_leader(map))
			return error_new("the map %s is full: %d events are being counted. Give "
					 "--bpf-attr-map another path",
					 map->path, ATTR_MAP_ENTRIES);
	}
	return NULL;
}

void attr_map_destroy(struct attr_map *map)
{
	fd_destroy(&map->fd);
	fd_destroy(&map->lock_fd);
}
