#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>

#include "base/cleanup.h"
#include "base/vec.h"

int write_all(int fd, const void *data, size_t size)
{
	for (const uint8_t *at = data; size;) {
		ssize_t written = write(fd, at, size);

		if (written >= 0) {
			at += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

int pwrite_all(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = pwrite(fd, (const uint8_t *)data + done, size - done,
					 (off_t)(offset + done));

		if (written < 0 && errno != EINTR)
			return errno;
		done += (size_t)MAX(written, 0);
	}
	return 0;
}

bool pread_all(int fd, void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(fd, (uint8_t *)data + done, size - done, (off_t)(offset + done));

		if (!got || (got < 0 && errno != EINTR))
			return false;
		done += (size_t)MAX(got, 0);
	}
	return true;
}

int copy_all(int from, int to)
{
	uint8_t buffer[64 * KIB];

	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(from, buffer, sizeof(buffer)));

		if (got <= 0)
			return got ? errno : 0;

		int errnum = write_all(to, buffer, (size_t)got);

		if (errnum)
			return errnum;
	}
}

int open_regular(const char *path, struct stat *status)
{
	if (stat(path, status) < 0)
		return -1;
	if (S_ISREG(status->st_mode)) {
		scoped(fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd < 0 || fstat(fd, status) < 0)
			return -1;
		if (S_ISREG(status->st_mode))
			return take_fd(&fd);
	}
	errno = EINVAL;
	return -1;
}

int open_temporary(void)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/perfsift-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

char *read_fd(int fd, size_t *size)
{
	scoped(memory) VEC(char) text = {};

	for (;;) {
		if (!vec_try_reserve(&text, text.count + 4 * KIB))
			return NULL;

		ssize_t got = TEMP_FAILURE_RETRY(
			read(fd, text.items + text.count, text.capacity - text.count - 1));

		if (got < 0)
			return NULL;
		if (!got)
			break;
		text.count += (size_t)got;
	}
	text.items[text.count] = '\0';
	if (size)
		*size = text.count;
	return take(text.items);
}

char *read_file(const char *path, size_t *size)
{
	scoped(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? NULL : read_fd(fd, size);
}

char *read_setting(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	size_t size;
	char *text = read_file(path, &size);

	if (text && size && text[size - 1] == '\n')
		text[size - 1] = '\0';
	return text;
}

int64_t read_setting_number(const char *path, int64_t fallback)
{
	scoped(memory) char *text = read_file(path, NULL);

	return text ? strtoll(text, NULL, 10) : fallback;
}

COMPARISON(by_name, char *)
{
	return strcmp(*a, *b);
}

void list_folder(int parent_fd, const char *path, string_vec *names)
{
	int fd = openat(parent_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	scoped(dir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (*entry->d_name != '.')
			vec_push(names, xstrdup(entry->d_name));
	vec_sort(names, by_name);
}
