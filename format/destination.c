#include "format/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/saved.h"

static char *with_suffix(const char *path, const char *suffix)
{
	char *joined;

	return asprintf(&joined, "%s%s", path, suffix) < 0 ? NULL : joined;
}

static struct sift_error *cannot_write(const char *path)
{
	return error_advise(error_os(errno, "can't write to '%s'", path), "Choose another with -o");
}

/* A file with no name yet, of which nothing is left if we are killed; or -1. */
static int open_unnamed(const char *path)
{
	scoped(memory) char *folder = strndup(path, (size_t)(base_name(path) - path));

	if (!folder || access("/proc/self/fd", X_OK) < 0)
		return -1;
	return open(*folder ? folder : ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

static int give_name(int fd, const char *name)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

bool destination_is_stdout(const char *path)
{
	return equal(path, "-") || equal(path, "/dev/stdout");
}

bool destination_would_stream(const char *path)
{
	struct stat status;

	return destination_is_stdout(path) ||
	       (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

struct sift_error *destination_open(struct destination *destination, const char *path)
{
	*destination = (struct destination){.fd = -1, .path = strdup(path)};
	destination->is_stream = destination_would_stream(path);

	scoped(memory) char *temporary = with_suffix(path, ".XXXXXX");

	if (!destination->path || !temporary)
		return error_no_memory();
	if (destination_is_stdout(path))
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (destination->is_stream)
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if ((destination->fd = open_unnamed(path)) >= 0)
		destination->is_unnamed = true;
	else if ((destination->fd = mkostemp(temporary, O_CLOEXEC)) >= 0)
		destination->temporary = take(temporary);
	if (destination->fd < 0)
		return cannot_write(path);
	if (isatty(destination->fd))
		return error_usage(
			"a recording is binary, and won't be written to a terminal. Pipe it "
			"to a reader, or name a file with -o");
	return NULL;
}

char *destination_timestamped(const char *path)
{
	for (;; usleep(10000)) {
		struct timeval now;
		struct tm local;
		char stamp[32], *name;

		gettimeofday(&now, NULL);
		strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));
		if (asprintf(&name, "%s.%s%02ld", path, stamp, (long)now.tv_usec / 10000) < 0)
			return NULL;
		if (access(name, F_OK) < 0)
			return name;
		free(name);
	}
}

void destination_open_queue(struct destination *destination, struct queue *queue)
{
	*destination = (struct destination){.fd = -1, .queue = queue, .is_stream = true};
}

struct sift_error *destination_set_aside(const char *path)
{
	scoped(memory) char *old = with_suffix(path, ".old");

	if (!old)
		return error_no_memory();
	if (rename(path, old) == 0)
		saved_move(path, old);
	else if (errno != ENOENT)
		return cannot_write(old);
	return NULL;
}

struct sift_error *destination_commit(struct destination *destination, bool keep_old)
{
	if (!destination->temporary && !destination->is_unnamed)
		return NULL;
	if (keep_old)
		TRY(destination_set_aside(destination->path));
	if (destination->is_unnamed) {
		destination->is_unnamed = false;
		if (give_name(destination->fd, destination->path) == 0)
			return NULL;

		/* Only a rename can replace a file. */
		scoped(memory) char *beside = NULL;

		if (errno != EEXIST ||
		    asprintf(&beside, "%s.%d", destination->path, getpid()) < 0 ||
		    give_name(destination->fd, beside) < 0)
			return cannot_write(destination->path);
		destination->temporary = take(beside);
	}
	if (rename(destination->temporary, destination->path) < 0)
		return cannot_write(destination->path);
	free(take(destination->temporary));
	return NULL;
}

void destination_destroy(struct destination *destination)
{
	if (destination->temporary)
		unlink(destination->temporary);
	if (destination->path)
		fd_destroy(&destination->fd);
	free(destination->temporary);
	free(destination->path);
	*destination = (struct destination){};
}
