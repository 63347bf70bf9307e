#include "record/sample/objects/catalog.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/elf_layout.h"
#include "format/identity.h"

static uint64_t version_of(const struct stat *status)
{
	return hash_mix((uint64_t)status->st_size, timespec_ns(status->st_mtim));
}

/* Anyone can set the time of modification back, but not the other. Unlinking moves that one too. */
static uint64_t changed_ns(const struct stat *status)
{
	return timespec_ns(status->st_nlink ? status->st_ctim : status->st_mtim);
}

/* An inode's number proves little: the file may be rewritten, or the number used again. */
static bool has_changed_since(const struct stat *status, const struct code_map *map, int clock)
{
	const uint64_t age_ns = excess(clock_ns(clock), map->time);
	const uint64_t now_ns = clock_ns(CLOCK_REALTIME);

	/* A time in the future is that of another machine's clock. */
	return map->time && changed_ns(status) > now_ns - age_ns && changed_ns(status) <= now_ns;
}

static struct saved_object *find(const struct catalog *catalog, uint64_t key)
{
	const uint32_t index = table_get(&catalog->by_key, key);

	return index == TABLE_NONE ? NULL : catalog->objects.items[index];
}

static struct saved_object *add(struct catalog *catalog, uint64_t key, const struct code_map *map,
				struct saved_object object)
{
	object.path = xstrdup(map->path);
	table_add(&catalog->by_key, key, (uint32_t)catalog->objects.count);
	vec_push(&catalog->objects, memcpy(xnew(struct saved_object), &object, sizeof(object)));
	return vec_last(&catalog->objects);
}

static struct saved_object examine(int fd, const struct stat *status, const struct code_map *map)
{
	struct saved_object object = {.version = version_of(status)};

	object.is_elf = elf_layout_find(fd, map->offset, !path_is_memfd(map->path), &object.extent);
	if (object.is_elf && !object.extent.start)
		object.id = build_id_of_file(fd);
	if (object.is_elf && !object.id.size)
		object.fingerprint = fingerprint_of(fd, object.extent);
	return object;
}

/* Looks only once, as a build id or the inode of a memfd means the same each time. */
static struct saved_object *identify_once(struct catalog *catalog, const struct code_map *map,
					  uint64_t key)
{
	struct saved_object *known = find(catalog, key);
	struct stat status;

	if (known)
		return known;

	scoped(fd) int fd = code_map_open(map, &status);
	const struct saved_object object =
		fd < 0 ? (struct saved_object){.is_elf = map->id.size, .id = map->id}
		       : examine(fd, &status, map);

	/* Another process may live long enough to show its vDSO. */
	return object.is_elf || !equal(map->path, VDSO_NAME) ? add(catalog, key, map, object)
							     : NULL;
}

struct saved_object *catalog_identify(struct catalog *catalog, const struct code_map *map,
				      int clock)
{
	const uint64_t name = hash_bytes(map->path, strlen(map->path));
	const uint64_t place = hash_mix(name, map->offset);
	struct stat status, after;

	if (map->id.size)
		return identify_once(catalog, map,
				     hash_mix(place, hash_bytes(map->id.bytes, map->id.size)));
	if (equal(map->path, VDSO_NAME))
		return identify_once(catalog, map, name);
	if (path_is_memfd(map->path)) {
		struct saved_object *first =
			identify_once(catalog, map, hash_mix(name, map->inode));

		if (!first || !first->is_elf)
			return first;
	}

	scoped(fd) int fd = code_map_open(map, &status);

	if (fd < 0 || has_changed_since(&status, map, clock))
		return NULL;

	const uint64_t file = hash_mix(map->inode, (uint64_t)map->major << 32 | map->minor);
	const uint64_t key =
		hash_mix(hash_mix(place, file), hash_mix(version_of(&status), changed_ns(&status)));
	struct saved_object *known = find(catalog, key);

	if (known)
		return known;

	const struct saved_object object = examine(fd, &status, map);

	if (fstat(fd, &after) < 0 || version_of(&after) != object.version ||
	    (object.is_elf && !object.id.size && !object.fingerprint.size))
		return NULL;
	return add(catalog, key, map, object);
}

bool saved_object_reopen(const struct saved_object *object, const struct code_map *map,
			 struct original *original)
{
	struct code_map wanted = *map;
	struct stat status;

	if (object->id.size)
		wanted.id = object->id;

	scoped(fd) int fd = code_map_open(&wanted, &status);

	if (fd < 0 || (!object->id.size && version_of(&status) != object->version))
		return false;
	*original = (struct original){take_fd(&fd),
				      object->id.size ? (struct extent){0, (uint64_t)status.st_size}
						      : object->extent,
				      status.st_mtim};
	return true;
}

void catalog_destroy(struct catalog *catalog)
{
	vec_each(object, &catalog->objects) {
		free((*object)->path);
		free(*object);
	}
	vec_free(&catalog->objects);
	table_destroy(&catalog->by_key);
}
