#include "format/object_cache.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/statvfs.h>

#include "base/cleanup.h"
#include "base/text.h"

#define DEFAULT_LIMIT_BYTES (UINT64_C(2048) * MIB)
/* This bounds the number of entries too, and so the time that it takes to count them. */
#define LEAST_ENTRY_BYTES (128 * KIB)
/* The recording may be on the same disk, and needs the room more. */
#define SPARED_DISK_BYTES (UINT64_C(1024) * MIB)
#define SPARED_DISK_SHARE 10

struct cache_entry {
	uint64_t used_ns, cost_bytes;
	char name[64];
};

/* Under sudo, the environment may still be the user's, whose folders root must stay out of. */
static bool may_use(const char *folder)
{
	char path[PATH_MAX];
	struct stat status;

	if (!folder || *folder != '/' || strlen(folder) >= sizeof(path))
		return false;
	snprintf(path, sizeof(path), "%s", folder);
	while (stat(*path ? path : "/", &status) < 0) {
		if (!*path)
			return false;
		*strrchr(path, '/') = '\0';
	}
	return geteuid() || !status.st_uid;
}

bool object_cache_path(const char *name, char path[PATH_MAX])
{
	const char *base = getenv("XDG_CACHE_HOME"), *within = "";
	struct passwd entry, *user = NULL;
	char strings[4 * KIB];

	if (!may_use(base)) {
		base = getenv("HOME");
		within = "/.cache";
	}
	if (!may_use(base)) {
		getpwuid_r(geteuid(), &entry, strings, sizeof(strings), &user);
		base = user ? user->pw_dir : NULL;
	}
	return may_use(base) &&
	       snprintf(path, PATH_MAX, "%s%s/perfsift/objects/%s", base, within, name) < PATH_MAX;
}

/* The time of access is set outright, which works however the disk is mounted. */
void object_cache_touch(int folder, const char *path)
{
	utimensat(folder, path,
		  (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}},
		  AT_SYMLINK_NOFOLLOW);
}

static int make_folder(void)
{
	const int levels =
		3; /* .cache/perfsift/objects: a home that is missing is not ours to make */
	char path[PATH_MAX];
	struct stat status;
	int left = 0;

	if (!object_cache_path("", path))
		return -1;
	for (const char *at = path + 1; *at; at++)
		left += *at == '/';
	for (char *slash = path; (slash = strchr(slash + 1, '/')); left--) {
		*slash = '\0';
		if (left <= levels)
			mkdir(path, 0700);
		if (left == 1)
			break;
		*slash = '/';
	}

	scoped(fd) int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0 || fstat(folder, &status) < 0 || status.st_uid != geteuid())
		return -1;
	return take_fd(&folder);
}

static void open_cache(struct object_cache *cache)
{
	const char *limit = getenv("PERFSIFT_CACHE_SIZE");

	cache->is_open = true;
	if (!limit || !parse_size(limit, &cache->limit_bytes))
		cache->limit_bytes = DEFAULT_LIMIT_BYTES;
	cache->folder = cache->limit_bytes ? make_folder() : -1;
}

static uint64_t cost_of(uint64_t size)
{
	return MAX(size, LEAST_ENTRY_BYTES);
}

COMPARISON(by_use, struct cache_entry)
{
	return COMPARE(a->used_ns, b->used_ns);
}

/* Counts anew, as other recorders add and drop too. */
static void shrink_to(struct object_cache *cache, uint64_t most_bytes)
{
	const int fd = openat(cache->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	scoped(dir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	scoped(memory) VEC(struct cache_entry) entries = {};

	cache->is_counted = true;
	cache->used_bytes = 0;
	for (const struct dirent *found; folder && (found = readdir(folder));) {
		struct cache_entry entry = {};
		struct stat status;

		if (strlen(found->d_name) >= sizeof(entry.name) ||
		    fstatat(fd, found->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode))
			continue;
		entry.used_ns = timespec_ns(status.st_atim);
		entry.cost_bytes = cost_of((uint64_t)status.st_size);
		memcpy(entry.name, found->d_name, strlen(found->d_name));
		if (vec_try_push(&entries, entry))
			cache->used_bytes += entry.cost_bytes;
	}
	vec_sort(&entries, by_use);
	vec_each(entry, &entries) {
		if (cache->used_bytes <= most_bytes)
			break;
		unlinkat(fd, entry->name, 0);
		cache->used_bytes -= entry->cost_bytes;
	}
}

static bool disk_has_room(int folder, uint64_t size)
{
	struct statvfs disk;

	if (fstatvfs(folder, &disk) < 0 || !disk.f_blocks)
		return true;
	return (uint64_t)disk.f_bavail * disk.f_frsize >=
	       size + MIN(SPARED_DISK_BYTES,
			  (uint64_t)disk.f_blocks * disk.f_frsize / SPARED_DISK_SHARE);
}

void object_cache_put(struct object_cache *cache, const char *name, const struct original *original)
{
	const uint64_t cost_bytes = cost_of(original->extent.size);
	struct stat status;

	if (!cache->is_open)
		open_cache(cache);
	if (cache->folder < 0)
		return;
	/* Stripping leaves the build id as it is, and the larger file has more to tell. */
	if (fstatat(cache->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    (uint64_t)status.st_size >= original->extent.size) {
		object_cache_touch(cache->folder, name);
		return;
	}
	if (cost_bytes > cache->limit_bytes / 2)
		return;
	if (!cache->is_counted || cache->used_bytes + cost_bytes > cache->limit_bytes)
		shrink_to(cache, cache->limit_bytes - cost_bytes);
	if (disk_has_room(cache->folder, cost_bytes) && !saved_put(cache->folder, name, original))
		cache->used_bytes += cost_bytes;
}

void object_cache_destroy(struct object_cache *cache)
{
	if (cache->is_counted)
		shrink_to(cache, cache->limit_bytes);
	if (cache->is_open)
		fd_destroy(&cache->folder);
	*cache = (struct object_cache){};
}
