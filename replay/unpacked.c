#include "replay/unpacked.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/archive.h"
#include "format/saved.h"

#define FOLDER_PREFIX "perfsift-unpacked-"

/* A folder is empty until it is locked, so one that has a recording and no lock is abandoned. */
static void remove_abandoned(const char *parent)
{
	scoped(dir) DIR *folders = opendir(parent);
	struct stat status;

	for (const struct dirent *entry; folders && (entry = readdir(folders));) {
		scoped(fd) int fd = starts_with(entry->d_name, FOLDER_PREFIX)
					    ? openat(dirfd(folders), entry->d_name, FOLDER_FLAGS)
					    : -1;

		if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
		    faccessat(fd, ARCHIVE_RECORDING, F_OK, 0) == 0 &&
		    flock(fd, LOCK_EX | LOCK_NB) == 0)
			remove_folder(dirfd(folders), entry->d_name);
	}
}

struct sift_error *unpacked_open(struct unpacked *unpacked, const char *path)
{
	const char *parent = getenv("TMPDIR") ?: "/tmp";
	struct stat status;
	scoped(fd) int fd = equal(path, "-") ? -1 : open_regular(path, &status);

	*unpacked = (struct unpacked){.lock = -1};
	if (fd < 0 || !archive_is_one(fd))
		return NULL;
	remove_abandoned(parent);

	scoped(memory) char *folder = xformat("%s/" FOLDER_PREFIX "XXXXXX", parent);

	if (!mkdtemp(folder))
		return error_advise(error_os(errno, "can't make a folder in %s", parent),
				    "Set TMPDIR to one that you can write to");
	unpacked->recording = xformat("%s/" ARCHIVE_RECORDING, folder);
	unpacked->lock = open(folder, FOLDER_FLAGS);
	unpacked->folder = take(folder);
	flock(unpacked->lock, LOCK_EX);
	return archive_unpack(fd, unpacked->lock);
}

void unpacked_destroy(struct unpacked *unpacked)
{
	if (unpacked->folder)
		remove_folder(AT_FDCWD, unpacked->folder);
	fd_destroy(&unpacked->lock);
	free(take(unpacked->folder));
	free(take(unpacked->recording));
}
