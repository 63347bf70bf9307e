#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "format/archive.h"
#include "format/tar.h"

#define PIECE_BYTES (64 * KIB)
#define MAX_OCTAL (BIT(33) - 1) /* in a field of 12 */
#define LINE_LENGTH_DIGITS 4

struct sift_error *archive_writer_open(struct archive_writer *writer, int fd)
{
	*writer = (struct archive_writer){fd, ZSTD_createCCtx()};
	if (!writer->zstd)
		return error_no_memory();
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	return NULL;
}

static struct sift_error *compress(struct archive_writer *writer, const void *bytes, size_t size,
				   ZSTD_EndDirective ending)
{
	ZSTD_inBuffer in = {bytes, size, 0};
	uint8_t packed[PIECE_BYTES];

	for (size_t left = 1; in.pos < in.size || (ending == ZSTD_e_end && left);) {
		ZSTD_outBuffer out = {packed, sizeof(packed), 0};

		left = ZSTD_compressStream2(writer->zstd, &out, &in, ending);
		if (ZSTD_isError(left))
			return error_new("can't compress: %s", ZSTD_getErrorName(left));

		const int errnum = write_all(writer->fd, packed, out.pos);

		if (errnum)
			return error_os(errnum, "can't write the archive");
		writer->written_bytes += out.pos;
	}
	return NULL;
}

static struct sift_error *add_entry(struct archive_writer *writer, enum tar_type type,
				    const struct archive_member *member)
{
	static const uint8_t zeros[TAR_BLOCK_BYTES];
	struct tar_header header = {.mode = "0000600",
				    .uid = "0000000",
				    .gid = "0000000",
				    .type = (char)type,
				    .magic = TAR_MAGIC,
				    .version = {'0', '0'}};
	uint8_t piece[PIECE_BYTES];

	snprintf(header.name, sizeof(header.name), "%s", member->name);
	snprintf(header.size, sizeof(header.size), "%011" PRIo64, member->size & MAX_OCTAL);
	snprintf(header.modified, sizeof(header.modified), "%011" PRIo64,
		 (uint64_t)member->modified.tv_sec & MAX_OCTAL);
	snprintf(header.checksum, sizeof(header.checksum), "%07o", tar_checksum(&header) & 0777777);
	TRY(compress(writer, &header, sizeof(header), ZSTD_e_continue));
	if (member->bytes)
		TRY(compress(writer, member->bytes, (size_t)member->size, ZSTD_e_continue));
	for (uint64_t at = 0; !member->bytes && at < member->size; at += sizeof(piece)) {
		const size_t size = (size_t)MIN(sizeof(piece), member->size - at);

		if (!pread_all(member->fd, piece, size, at))
			return error_new("%s shrank while it was being read", member->name);
		TRY(compress(writer, piece, size, ZSTD_e_continue));
	}
	return compress(writer, zeros,
			(size_t)(align_up(member->size, TAR_BLOCK_BYTES) - member->size),
			ZSTD_e_continue);
}

/* A line's length counts its own digits, so they are of a fixed number. */
static size_t add_line(char *text, size_t room, const char *key, const char *value)
{
	const size_t length = LINE_LENGTH_DIGITS + strlen(key) + strlen(value) + strlen(" =\n");

	snprintf(text, room, "%0*zu %s=%s\n", LINE_LENGTH_DIGITS, length, key, value);
	return strlen(text);
}

/* The age of a JIT's map is checked to less than the second that a plain header holds. */
struct sift_error *archive_add(struct archive_writer *writer, const struct archive_member *member)
{
	char text[PATH_MAX + 128], value[48];
	size_t size = 0;

	snprintf(value, sizeof(value), "%jd.%09ld", (intmax_t)MAX(member->modified.tv_sec, 0),
		 member->modified.tv_nsec);
	size += add_line(text, sizeof(text), "mtime", value);
	snprintf(value, sizeof(value), "%" PRIu64, member->size);
	size += add_line(text + size, sizeof(text) - size, "size", value);
	size += add_line(text + size, sizeof(text) - size, "path", member->name);
	TRY(add_entry(writer, TAR_EXTENDED,
		      &(struct archive_member){.name = ARCHIVE_SIGN, .size = size, .bytes = text}));
	return add_entry(writer, TAR_FILE, member);
}

struct sift_error *archive_finish(struct archive_writer *writer)
{
	static const uint8_t end[2 * TAR_BLOCK_BYTES];

	return compress(writer, end, sizeof(end), ZSTD_e_end);
}

void archive_writer_destroy(struct archive_writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
}
