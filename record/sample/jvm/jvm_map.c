#include "record/sample/jvm/jvm_map.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/jvm_files.h"

/* Files get their times from a clock that lags, and some keep only seconds. */
#define FILE_TIME_SLACK_S 1

/* It keeps the original's time, by which a report tells whose it is. Takes `path`. */
static void publish(const struct jvm_map *map, char *path)
{
	scoped(memory) char *taken = path;
	char temporary[] = "/tmp/.perfsift-map-XXXXXX";
	scoped(fd) int fd = mkostemp(temporary, O_CLOEXEC);
	const struct timespec times[] = {map->modified, map->modified};

	if (fd >= 0 && (write_all(fd, map->text, map->size) || futimens(fd, times) < 0 ||
			rename(temporary, taken) < 0))
		unlink(temporary);
}

static bool is_same_file(const char *path, const struct stat *file)
{
	struct stat other;

	return lstat(path, &other) == 0 && other.st_dev == file->st_dev &&
	       other.st_ino == file->st_ino;
}

void jvm_map_collect(struct jvm_map *map, const struct jvm_address *jvm, uint64_t since_ns)
{
	scoped(memory) char *usual = xformat("/tmp/perf-%d.map", jvm->pid);
	scoped(memory) char *name = xformat("perf-%d.map", jvm->inner_pid);
	/* One that had ended before we heard of it is most likely no container's. */
	scoped(fd) int place =
		openat(jvm->tmp, jvm->tmp < 0 ? usual : name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	scoped(memory) char *path = xformat("/proc/self/fd/%d", place);
	struct stat status;
	size_t size = 0;

	if (place < 0 || fstat(place, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_uid != jvm->uid ||
	    status.st_mtime + FILE_TIME_SLACK_S < (time_t)(since_ns / NS_PER_S))
		return;

	scoped(memory) char *text = read_file(path, &size);
	const bool is_whole = text && size && text[size - 1] == '\n' &&
			      (size % JVM_WRITE_BYTES || size >= map->size);

	if (is_whole) {
		free(map->text);
		*map = (struct jvm_map){take(text), size, status.st_mtim};
	}
	if (!map->text)
		return;
	if (!is_same_file(usual, &status) || (!is_whole && !jvm_is_alive(jvm)))
		publish(map, take(usual));
	else if (status.st_uid && status.st_uid != geteuid())
		publish(map, xformat(JIT_MAP_COPY_FORMAT, (uint32_t)jvm->pid));
}

void jvm_map_destroy(struct jvm_map *map)
{
	free(take(map->text));
}
