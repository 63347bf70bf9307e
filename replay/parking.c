#include "replay/parking.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/file.h"

/* The rest are for binaries, and for the inputs that are being read. */
#define DESCRIPTORS_PER_WAITING_INPUT 4

static bool is_parked_file(const struct parking *parking, const struct stat *status)
{
	return status->st_dev == parking->device && status->st_ino == parking->inode;
}

void parking_enter(struct parking *parking, struct reader *reader, const char *path)
{
	struct stream *stream = &reader->lanes.items->stream;
	struct stat opened, named;
	struct rlimit limit;

	if (!path || stream->source.kind != SOURCE_FILE || getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
	    (rlim_t)stream->source.fd < limit.rlim_cur / DESCRIPTORS_PER_WAITING_INPUT ||
	    fstat(stream->source.fd, &opened) < 0 || stat(path, &named) < 0)
		return;

	const struct parking wanted = {path, opened.st_dev, opened.st_ino};

	/* What was decompressed is in a file that has no name. */
	if (!is_parked_file(&wanted, &named))
		return;
	*parking = wanted;
	prefetch_stop(take(stream->prefetch));
	source_destroy(&stream->source);
	stream->source = (struct byte_source){};
}

struct sift_error *parking_leave(struct parking *parking, struct reader *reader)
{
	struct stream *stream = &reader->lanes.items->stream;
	struct stat status;

	if (!parking->path)
		return NULL;

	scoped(fd) int fd = open_regular(take(parking->path), &status);

	if (fd < 0)
		return error_os(errno, "can't open it again");
	if (!is_parked_file(parking, &status))
		return error_new("it was replaced while it waited to be read. Try again");
	stream->source = source_of_fd(take_fd(&fd));
	stream_read_ahead(stream);
	return NULL;
}
