#include "format/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* The most that Linux allows a user by default. Reading takes a fifth less time than with 64 KiB.
 */
#define PIPE_BYTES ((int)MIB)

struct byte_source source_of_fd(int fd)
{
	struct stat status = {};

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0)
		return (struct byte_source){SOURCE_FILE, .fd = fd};
	if (S_ISFIFO(status.st_mode) && fcntl(fd, F_GETPIPE_SZ) < PIPE_BYTES)
		fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
	return (struct byte_source){SOURCE_PIPE, .fd = fd};
}

static ssize_t read_pipe(int fd, uint8_t *into, size_t size)
{
	for (;;) {
		const ssize_t got = TEMP_FAILURE_RETRY(read(fd, into, size));

		if (got >= 0 || errno != EAGAIN)
			return got;
		poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
	}
}

ssize_t source_read(const struct byte_source *source, uint8_t *into, size_t size, uint64_t offset)
{
	if (source->kind == SOURCE_QUEUE)
		return (ssize_t)queue_read(source->queue, into, size);
	if (source->kind == SOURCE_FILE)
		return TEMP_FAILURE_RETRY(pread(source->fd, into, size, (off_t)offset));
	return read_pipe(source->fd, into, size);
}

bool source_wait(const struct byte_source *source, uint64_t timeout_ns)
{
	const struct timespec timeout = {(time_t)(timeout_ns / NS_PER_S),
					 (long)(timeout_ns % NS_PER_S)};

	if (source->kind == SOURCE_QUEUE)
		return queue_wait(source->queue, timeout_ns);
	return source->kind == SOURCE_FILE ||
	       ppoll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, &timeout, NULL) > 0;
}

void source_destroy(struct byte_source *source)
{
	if (source->kind == SOURCE_QUEUE)
		queue_end_reading(source->queue);
	else if (source->kind != SOURCE_NONE)
		close(source->fd);
	*source = (struct byte_source){};
}
