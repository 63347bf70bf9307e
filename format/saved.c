#include "format/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/identity.h"

#define MAX_COPY_BYTES (64 * MIB) /* in one call */

struct folder_path {
	char text[PATH_MAX + sizeof(SAVED_OBJECTS_SUFFIX)];
};

static struct folder_path folder_of(const char *recording)
{
	struct folder_path path;

	snprintf(path.text, sizeof(path.text), "%s" SAVED_OBJECTS_SUFFIX, recording);
	return path;
}

int saved_open(const char *recording, bool make)
{
	const struct folder_path path = folder_of(recording);

	if (make && mkdir(path.text, 0700) < 0 && errno != EEXIST)
		return -1;
	return open(path.text, FOLDER_FLAGS);
}

/* copy_file_range() shares the blocks where the file system can, but only works within one. */
static int copy_extent(int from, struct extent extent, int to)
{
	off_t at = (off_t)extent.start;
	bool is_across = false;

	for (uint64_t left = extent.size; left;) {
		const size_t size = (size_t)MIN(left, MAX_COPY_BYTES);
		const ssize_t done = is_across ? sendfile(to, from, &at, size)
					       : copy_file_range(from, &at, to, NULL, size, 0);

		if (done > 0)
			left -= (uint64_t)done;
		else if (is_across)
			return done ? errno : ESTALE;
		else
			is_across = true;
	}
	return 0;
}

static int fill(int copy, const struct original *original)
{
	const int errnum = copy_extent(original->fd, original->extent, copy);
	struct stat status;

	if (errnum)
		return errnum;
	if (fstat(original->fd, &status) < 0)
		return errno;
	if (!original->may_grow && timespec_ns(status.st_mtim) != timespec_ns(original->modified))
		return ESTALE;
	futimens(copy, (struct timespec[]){{.tv_nsec = UTIME_NOW}, original->modified});
	return 0;
}

int saved_put(int folder, const char *name, const struct original *original)
{
	char part[64];
	struct timespec now;

	/* Recorders in different pid namespaces may share a folder. */
	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(part, sizeof(part), "part-%d-%ld", getpid(), now.tv_nsec);

	scoped(fd) int copy = openat(folder, part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (copy < 0)
		return errno;

	int errnum = fill(copy, original);

	if (!errnum && renameat(folder, part, folder, name) < 0)
		errnum = errno;
	if (errnum)
		unlinkat(folder, part, 0);
	return errnum;
}

static const char *next_name(DIR *folder)
{
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
			return entry->d_name;
	return NULL;
}

static int share_folder(int from_parent, const char *from, int to_parent, const char *to);

static int share_entry(int from, int to, const char *name)
{
	struct stat status;

	if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno;
	if (S_ISDIR(status.st_mode))
		return share_folder(from, name, to, name);
	if (!S_ISREG(status.st_mode) || linkat(from, name, to, name, 0) == 0)
		return 0;

	scoped(fd) int fd = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return errno;
	return saved_put(to, name,
			 &(struct original){fd, {0, (uint64_t)status.st_size}, status.st_mtim});
}

static int share_folder(int from_parent, const char *from, int to_parent, const char *to)
{
	const int fd = openat(from_parent, from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	scoped(dir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		return errno == ENOENT ? 0 : errno;
	if (mkdirat(to_parent, to, 0700) < 0 && errno != EEXIST)
		return errno;

	scoped(fd) int target = openat(to_parent, to, FOLDER_FLAGS);
	int errnum = target < 0 ? errno : 0;

	for (const char *name; !errnum && (name = next_name(folder));)
		errnum = share_entry(fd, target, name);
	return errnum;
}

int saved_share(const char *from, const char *to)
{
	return share_folder(AT_FDCWD, folder_of(from).text, AT_FDCWD, folder_of(to).text);
}

void remove_folder(int parent, const char *path)
{
	const int fd = openat(parent, path, FOLDER_FLAGS);
	scoped(dir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	for (const char *name; (name = next_name(folder));)
		if (unlinkat(fd, name, 0) < 0 && errno == EISDIR)
			remove_folder(fd, name);
	unlinkat(parent, path, AT_REMOVEDIR);
}

void saved_remove(const char *recording)
{
	remove_folder(AT_FDCWD, folder_of(recording).text);
}

void saved_move(const char *from, const char *to)
{
	saved_remove(to);
	rename(folder_of(from).text, folder_of(to).text);
}
