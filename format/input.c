#include "format/input.h"

#include <byteswap.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/archive.h"
#include "format/header.h"
#include "format/unpack.h"

struct start {
	union {
		struct pipe_header header;
		uint8_t bytes[sizeof(struct pipe_header)];
	};
	size_t size;
};

static struct sift_error *read_start(const struct input *input, struct start *start)
{
	*start = (struct start){};
	while (start->size < sizeof(start->bytes)) {
		ssize_t got = source_read(&input->source, start->bytes + start->size,
					  sizeof(start->bytes) - start->size, start->size);

		if (got < 0)
			return error_os(errno, "can't read it");
		if (!got)
			break;
		start->size += (size_t)got;
	}
	return NULL;
}

static bool begins(const struct start *start, const char *magic)
{
	return memcmp(start->bytes, magic, strlen(magic)) == 0;
}

static struct sift_error *name_wrong_input(const struct start *start)
{
	size_t compared = MIN(start->size, sizeof(start->header.magic));
	bool is_text = true;

	for (size_t i = 0; i < start->size; i++)
		is_text &= start->bytes[i] >= 0x80 || isprint(start->bytes[i]) ||
			   isspace(start->bytes[i]);
	if (!start->size)
		return error_new("it is empty. Make a recording with 'perfsift record'");
	if (!memcmp(start->bytes, "PERFILE2", compared) ||
	    !memcmp(start->bytes, "2ELIFREP", compared))
		return error_damaged("the recording is cut short at offset %zu, inside its header",
				     start->size);
	if (begins(start, "\177ELF"))
		return error_new("it is an ELF file, not a recording. To profile a program, run "
				 "'perfsift record -- PROGRAM'");
	if (begins(start, "PERFFILE"))
		return error_new(
			"it has the format of perf before Linux 3.2, which is not supported");
	if (begins(start, "\3757zXZ") || begins(start, "BZh") || begins(start, "PK\3\4"))
		return error_new("it is an xz, bzip2 or zip archive. Unpack it first");
	if (begins(start, ARCHIVE_SIGN))
		return error_new("it is an archive, which can't be read as a stream. Name its file "
				 "with -i, or unpack it with tar");
	if (is_text)
		return error_new(
			"it is text, perhaps the output of 'perf script', not a recording. "
			"Give the perf.data file itself");
	return error_new("it is not a perf.data recording: it doesn't start with PERFILE2");
}

/* Replaces the input by a temporary file that holds the recording itself. */
static struct sift_error *copy_aside(struct input *input, const struct start *start,
				     enum packing packing)
{
	scoped(fd) int copy = open_temporary();

	if (copy < 0)
		return error_advise(error_os(errno, "can't make a temporary file"),
				    "Set TMPDIR to a folder that you can write to");
	TRY(unpack(packing, start->bytes, start->size, &input->source, copy));
	if (lseek(copy, 0, SEEK_SET) < 0)
		return error_os(errno, "can't read the temporary copy");
	source_destroy(&input->source);
	input->source = source_of_fd(take_fd(&copy));
	input->seekable = true;
	return NULL;
}

static struct sift_error *open_path(const char *path, int *fd, bool *is_directory)
{
	struct stat status;

	*fd = equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (*fd < 0 && errno == ENOENT)
		return error_advise(error_os(errno, "can't open it"),
				    "Make a recording with 'perfsift record', or name one with -i");
	if (*fd < 0 && errno == EACCES)
		return error_advise(error_os(errno, "can't open it"),
				    "Read it as its owner, or have them grant you access");
	if (*fd < 0 || fstat(*fd, &status) < 0)
		return error_os(errno, "can't open it");
	if (isatty(*fd))
		return error_new("it is a terminal. Pipe a recording in, or name a file with -i");
	*is_directory = S_ISDIR(status.st_mode);
	if (*is_directory) {
		scoped(fd) int directory = take_fd(fd);

		*fd = openat(directory, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (*fd < 0 || fstat(*fd, &status) < 0 || !S_ISREG(status.st_mode))
			return error_new("it is a directory, and not one from 'perf record "
					 "--threads'. Name the recording in it");
	}
	return NULL;
}

static time_t time_of_change(const struct byte_source *source)
{
	struct stat status;

	if (source->kind == SOURCE_QUEUE || fstat(source->fd, &status) < 0)
		return time(NULL);
	return status.st_mtime;
}

struct sift_error *input_open_source(struct input *input, struct byte_source source)
{
	struct start start;

	*input = (struct input){source, .seekable = source.kind == SOURCE_FILE,
				.modified = time_of_change(&source)};
	TRY(read_start(input, &start));
	if (begins(&start, "\x28\xb5\x2f\xfd") || begins(&start, "\x1f\x8b")) {
		TRY(copy_aside(input, &start,
			       start.bytes[0] == 0x1f ? PACKING_GZIP : PACKING_ZSTD));
		TRY(read_start(input, &start));
	}
	input->swapped = start.header.magic == bswap_64(FILE_MAGIC);
	if (start.size < sizeof(start.header) ||
	    (start.header.magic != FILE_MAGIC && !input->swapped))
		return name_wrong_input(&start);
	input->is_pipe_mode = (input->swapped ? bswap_64(start.header.size) : start.header.size) ==
			      sizeof(start.header);
	if (!input->is_pipe_mode && !input->seekable)
		return copy_aside(input, &start, PACKING_NONE);
	return NULL;
}

struct sift_error *input_open(struct input *input, const char *path)
{
	scoped(fd) int fd = -1;
	bool is_directory = false;

	*input = (struct input){};
	TRY(open_path(path, &fd, &is_directory));
	TRY(input_open_source(input, source_of_fd(take_fd(&fd))));
	input->is_directory = is_directory;
	return NULL;
}
