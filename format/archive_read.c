#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/archive.h"
#include "format/identity.h"
#include "format/limits.h"
#include "format/tar.h"

#define PIECE_BYTES (64 * KIB)
#define MAX_EXTENDED_BYTES (2 * PATH_MAX)
#define MAX_MEMBERS 100000
#define MAX_DEPTH 16
#define RATIO_FREE_BYTES (64 * MIB)

struct tar_stream {
	int fd;
	ZSTD_DCtx *zstd; /* NULL if it is not compressed */
	uint64_t offset, unpacked_bytes;
	bool is_mid_frame;
	ZSTD_inBuffer in;
	uint8_t packed[PIECE_BYTES];
};

struct tar_member {
	char name[PATH_MAX];
	uint64_t size;
	struct timespec modified;
	bool has_size, has_time;
};

static void tar_stream_destroy(struct tar_stream *stream)
{
	ZSTD_freeDCtx(stream->zstd);
}

static void open_stream(struct tar_stream *stream, int fd)
{
	uint8_t magic[4] = {};

	stream->fd = fd;
	if (pread_all(fd, magic, sizeof(magic), 0) && !memcmp(magic, "\x28\xb5\x2f\xfd", 4))
		stream->zstd = ZSTD_createDCtx();
}

/* Gives fewer only at the end, or at damage. */
static size_t read_some(struct tar_stream *stream, void *into, size_t size)
{
	ZSTD_outBuffer out = {into, size, 0};

	if (!stream->zstd) {
		stream->offset += size;
		return pread_all(stream->fd, into, size, stream->offset - size) ? size : 0;
	}
	while (out.pos < size) {
		if (stream->in.pos == stream->in.size) {
			const ssize_t got = pread(stream->fd, stream->packed,
						  sizeof(stream->packed), (off_t)stream->offset);

			stream->in = (ZSTD_inBuffer){stream->packed, (size_t)MAX(got, 0), 0};
			stream->offset += stream->in.size;
		}

		const size_t before = out.pos;
		const size_t left = ZSTD_decompressStream(stream->zstd, &out, &stream->in);

		if (!stream->in.size && out.pos == before)
			break;
		stream->is_mid_frame = left != 0;
		if (ZSTD_isError(left))
			break;
	}
	return out.pos;
}

static struct sift_error *damaged(void)
{
	return error_damaged("the archive is cut short or damaged. Copy it again");
}

static struct sift_error *read_bytes(struct tar_stream *stream, void *into, size_t size)
{
	if (read_some(stream, into, size) < size)
		return damaged();
	stream->unpacked_bytes += size;
	if (stream->unpacked_bytes > stream->offset * MAX_INFLATION + RATIO_FREE_BYTES)
		return error_new(
			"the archive unpacks to over %d times its size, which is the limit",
			MAX_INFLATION);
	return NULL;
}

static uint64_t octal(const char *field, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && field[i] >= '0' && field[i] <= '7'; i++)
		value = value * 8 + (uint64_t)(field[i] - '0');
	return value;
}

static bool is_header(const struct tar_header *header)
{
	return !memcmp(header->magic, TAR_MAGIC, strlen(TAR_MAGIC)) &&
	       octal(header->checksum, sizeof(header->checksum)) == tar_checksum(header);
}

bool archive_is_one(int fd)
{
	scoped(tar_stream) struct tar_stream stream = {};
	struct tar_header header;

	open_stream(&stream, fd);
	return read_some(&stream, &header, sizeof(header)) == sizeof(header) && is_header(&header);
}

static struct sift_error *read_extended(struct tar_stream *stream, uint64_t size,
					struct tar_member *member)
{
	char text[MAX_EXTENDED_BYTES + 1];

	if (size > MAX_EXTENDED_BYTES)
		return damaged();
	TRY(read_bytes(stream, text, (size_t)align_up(size, TAR_BLOCK_BYTES)));
	text[size] = '\0';
	for (char *rest = text, *line, *end; (line = strsep(&rest, "\n"));) {
		line += strspn(line, "0123456789");
		if (starts_with(line, " path=")) {
			snprintf(member->name, sizeof(member->name), "%s", line + strlen(" path="));
		} else if (starts_with(line, " size=")) {
			member->has_size = parse_u64(line + strlen(" size="), &member->size);
		} else if (starts_with(line, " mtime=")) {
			member->has_time = true;
			member->modified.tv_sec =
				(time_t)strtoll(line + strlen(" mtime="), &end, 10);
			member->modified.tv_nsec = *end == '.' && strspn(end + 1, "0123456789") == 9
							   ? strtol(end + 1, NULL, 10)
							   : 0;
		}
	}
	return NULL;
}

static bool is_expected(const char *name)
{
	unsigned int depth = 0;

	if (!equal(name, ARCHIVE_RECORDING) && !starts_with(name, ARCHIVE_RECORDING "/") &&
	    !starts_with(name, ARCHIVE_RECORDING SAVED_OBJECTS_SUFFIX "/"))
		return false;
	for (const char *slash = name; (slash = strchr(slash + 1, '/')); depth++)
		if (!slash[1] || starts_with(slash, "/../") || equal(slash, "/.."))
			return false;
	return depth <= MAX_DEPTH;
}

/* No link is ever made in the folder, so a name without ".." stays within it. */
static int create(int folder, char *name)
{
	for (char *slash = name; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdirat(folder, name, 0700);
	}
	return openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static struct sift_error *no_room(int errnum)
{
	return error_advise(error_os(errnum, "can't unpack the archive"),
			    "Set TMPDIR to a folder with room, or unpack it with tar");
}

static struct sift_error *extract(struct tar_stream *stream, struct tar_member *member, int folder)
{
	scoped(fd) int fd = create(folder, member->name);
	uint8_t piece[PIECE_BYTES];

	if (fd < 0)
		return errno == EEXIST || errno == ENOTDIR ? damaged() : no_room(errno);
	for (uint64_t left = member->size; left;) {
		const size_t size = (size_t)MIN(left, sizeof(piece));

		TRY(read_bytes(stream, piece, (size_t)align_up(size, TAR_BLOCK_BYTES)));

		const int errnum = write_all(fd, piece, size);

		if (errnum)
			return no_room(errnum);
		left -= size;
	}
	futimens(fd, (struct timespec[]){member->modified, member->modified});
	return NULL;
}

/* The checksum of all that went before comes last. */
static struct sift_error *read_to_end(struct tar_stream *stream)
{
	uint8_t piece[PIECE_BYTES];

	if (stream->zstd)
		read_some(stream, piece, sizeof(piece));
	return stream->is_mid_frame ? damaged() : NULL;
}

struct sift_error *archive_unpack(int fd, int folder)
{
	scoped(tar_stream) struct tar_stream stream = {};
	struct tar_member member = {};
	struct tar_header header;

	open_stream(&stream, fd);
	for (unsigned int count = 0; count < MAX_MEMBERS;) {
		TRY(read_bytes(&stream, &header, sizeof(header)));
		if (!*header.name)
			return read_to_end(&stream);
		if (!is_header(&header))
			return damaged();
		if (header.type == TAR_EXTENDED) {
			TRY(read_extended(&stream, octal(header.size, sizeof(header.size)),
					  &member));
			continue;
		}
		if (!*member.name)
			snprintf(member.name, sizeof(member.name), "%.*s", (int)sizeof(header.name),
				 header.name);
		if (!member.has_size)
			member.size = octal(header.size, sizeof(header.size));
		if (!member.has_time)
			member.modified.tv_sec =
				(time_t)octal(header.modified, sizeof(header.modified));
		if (header.type == TAR_FILE && is_expected(member.name))
			TRY(extract(&stream, &member, folder));
		else if (header.type != TAR_FOLDER)
			return error_new(
				"it is a tar file, but not from 'perfsift archive': it holds "
				"'%s'. Unpack it, and name the recording in it",
				member.name);
		member = (struct tar_member){};
		count++;
	}
	return error_new("the archive has more than %d files, which is the limit", MAX_MEMBERS);
}
