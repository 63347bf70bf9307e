#include "format/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"

static char *with_suffix(const char *path, const char *suffix)
{
	char *joined;

	return asprintf(&joined, "%s%s", path, suffix) < 0 ? NULL : joined;
}

static struct sift_error *cannot_write(const char *path)
{
	return error_advise(error_os(errno, "can't write to '%s'", path), "Choose another with -o");
}

struct sift_error *destination_open(struct destination *destination, const char *path)
{
	bool is_stdout = equal(path, "-") || equal(path, "/dev/stdout");
	struct stat status;

	*destination = (struct destination){.fd = -1, .path = strdup(path)};
	destination->is_stream =
		is_stdout || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));

	scoped(memory) char *temporary = with_suffix(path, ".XXXXXX");

	if (!destination->path || !temporary)
		return error_no_memory();
	if (is_stdout)
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (destination->is_stream)
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else
		destination->fd = mkostemp(temporary, O_CLOEXEC);
	if (destination->fd < 0)
		return cannot_write(path);
	if (!destination->is_stream)
		destination->temporary = take(temporary);
	if (isatty(destination->fd))
		return error_usage(
			"a recording is binary, and won't be written to a terminal. Pipe it "
			"to a reader, or name a file with -o");
	return NULL;
}

struct sift_error *destination_commit(struct destination *destination, bool keep_old)
{
	scoped(memory) char *old = with_suffix(destination->path, ".old");

	if (!destination->temporary)
		return NULL;
	if (!old)
		return error_no_memory();
	if (keep_old && rename(destination->path, old) < 0 && errno != ENOENT)
		return cannot_write(old);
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
