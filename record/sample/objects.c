#include "record/sample/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/identity.h"
#include "record/target/proc.h"

/* Held open while the process lives, and copied at the end. */
struct kept_file {
	int fd;
	char *name;	  /* in the folder of saved objects */
	char *inner_name; /* if `fd` is a folder: the file in it */
	uid_t inner_owner;
};

/* As the process sees it, which in a container is not what we see at that path. */
static int open_mapped(const struct mmap2_record *map, const char *path)
{
	scoped(memory) char *exact = xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid,
					     map->start, map->start + map->length);
	scoped(memory) char *rooted = xformat("/proc/%u/root%s", map->pid, path);
	const char *const places[] = {exact, rooted, path};
	struct stat status;

	array_each(place, places) {
		scoped(fd) int fd = open_regular(*place, &status);

		if (fd < 0)
			continue;
		if (!(map->header.misc & MISC_MMAP_BUILD_ID)) {
			if (status.st_ino == map->inode)
				return take_fd(&fd);
			continue;
		}

		struct build_id wanted = build_id_from(map->build_id, map->build_id_size);
		struct build_id found = build_id_of_file(fd);

		if (build_id_equal(&wanted, &found))
			return take_fd(&fd);
	}
	return -1;
}

struct build_id objects_build_id(struct objects *objects, const struct mmap2_record *map,
				 const char *path)
{
	if (map->header.misc & MISC_MMAP_BUILD_ID)
		return build_id_from(map->build_id, map->build_id_size);

	uint64_t key = hash_mix(hash_mix(map->inode, (uint64_t)map->major << 32 | map->minor),
				hash_bytes(path, strlen(path)));
	uint32_t index = table_get(&objects->ids_by_inode, key);

	if (index != TABLE_NONE)
		return objects->ids.items[index];

	scoped(fd) int fd = open_mapped(map, path);

	table_add(&objects->ids_by_inode, key, (uint32_t)objects->ids.count);
	vec_push(&objects->ids, fd < 0 ? (struct build_id){} : build_id_of_file(fd));
	return vec_last(&objects->ids);
}

static bool is_new(struct objects *objects, const char *name, uint64_t salt)
{
	uint64_t key = hash_mix(hash_bytes(name, strlen(name)), salt);

	if (table_get(&objects->seen, key) != TABLE_NONE)
		return false;
	table_add(&objects->seen, key, 0);
	return true;
}

void objects_note_id(struct objects *objects, const char *path, const struct build_id *id,
		     enum cpu_mode mode)
{
	if (id->size && is_new(objects, path, hash_bytes(id->bytes, id->size)))
		build_id_add_record(&objects->id_records, path, id, mode);
}

/* A JIT writes its map under its own pid and root, at any time until it exits. */
static void keep_jit_map(struct objects *objects, pid_t pid)
{
	scoped(memory) char *name = xformat("perf-%d.map", pid);
	scoped(memory) char *folder = xformat("/proc/%d/root/tmp", pid);
	struct task_status status;

	if (!is_new(objects, name, 0) || !proc_status(pid, &status))
		return;

	int fd = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0)
		vec_push(&objects->kept,
			 (struct kept_file){fd, take(name),
					    xformat("perf-%d.map", status.inner_pid ?: pid),
					    status.uid});
}

void objects_note_map(struct objects *objects, const struct mmap2_record *map)
{
	if (!(map->protection & PROT_EXEC))
		return;
	if (path_is_anonymous(map->path)) {
		if (objects->save)
			keep_jit_map(objects, (pid_t)map->pid);
		return;
	}
	if (*map->path != '/')
		return;

	struct build_id id = objects_build_id(objects, map, map->path);

	objects_note_id(objects, map->path, &id, MODE_USER);
	if (!objects->save)
		return;

	struct saved_name name = saved_object_name(map->path, &id, map->pid);
	uint64_t key = hash_mix(hash_bytes(name.text, strlen(name.text)), 0);
	int fd = table_get(&objects->seen, key) == TABLE_NONE ? open_mapped(map, map->path) : -1;

	if (fd >= 0 && is_new(objects, name.text, 0))
		vec_push(&objects->kept, (struct kept_file){.fd = fd, .name = xstrdup(name.text)});
}

void objects_describe(const struct objects *objects, struct meta *meta)
{
	if (objects->id_records.size)
		bytes_add(meta_set_feature(meta, FEATURE_BUILD_ID), objects->id_records.data,
			  objects->id_records.size);
}

static int open_kept(const struct kept_file *file)
{
	struct stat status;

	if (!file->inner_name)
		return lseek(file->fd, 0, SEEK_SET) < 0 ? -1 : fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	if (fstatat(file->fd, file->inner_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode) || status.st_uid != file->inner_owner)
		return -1;
	return openat(file->fd, file->inner_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

struct sift_error *objects_save(const struct objects *objects, const char *recording)
{
	scoped(memory) char *path = xformat("%s" SAVED_OBJECTS_SUFFIX, recording);

	if (!objects->save)
		return NULL;
	mkdir(path, 0700);

	scoped(fd) int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0)
		return error_os(errno, "can't make %s", path);
	vec_each(file, &objects->kept) {
		scoped(fd) int from = open_kept(file);

		if (from < 0)
			continue;
		unlinkat(folder, file->name, 0);

		scoped(fd) int to =
			openat(folder, file->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		int errnum = to < 0 ? errno : copy_all(from, to);

		if (errnum)
			return error_os(errnum, "can't save %s/%s", path, file->name);
	}
	return NULL;
}

void objects_destroy(struct objects *objects)
{
	vec_each(file, &objects->kept) {
		close(file->fd);
		free(file->name);
		free(file->inner_name);
	}
	vec_free(&objects->kept);
	vec_free(&objects->ids);
	table_destroy(&objects->seen);
	table_destroy(&objects->ids_by_inode);
	bytes_destroy(&objects->id_records);
}
