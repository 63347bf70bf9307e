#define ZLIB_CONST
#include "format/unpack.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "format/limits.h"

#define GZIP_WINDOW_BITS (15 + 16)

struct unpacker {
	enum packing packing;
	z_stream gzip;
	ZSTD_DCtx *zstd;
	uint64_t read_bytes, written_bytes;
	bool broken;
};

static void unpacker_destroy(struct unpacker *unpacker)
{
	inflateEnd(&unpacker->gzip);
	ZSTD_freeDCtx(unpacker->zstd);
}

static void step(struct unpacker *unpacker, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
	z_stream *gzip = &unpacker->gzip;

	if (unpacker->packing == PACKING_ZSTD) {
		unpacker->broken = ZSTD_isError(ZSTD_decompressStream(unpacker->zstd, out, in));
		return;
	}
	gzip->next_in = (const uint8_t *)in->src + in->pos;
	gzip->avail_in = (uInt)(in->size - in->pos);
	gzip->next_out = out->dst;
	gzip->avail_out = (uInt)out->size;

	int status = inflate(gzip, Z_NO_FLUSH);

	if (status == Z_STREAM_END)
		status = inflateReset(gzip);
	unpacker->broken = status != Z_OK && status != Z_BUF_ERROR;
	in->pos = in->size - gzip->avail_in;
	out->pos = out->size - gzip->avail_out;
}

static struct sift_error *put(struct unpacker *unpacker, const uint8_t *data, size_t size, int to)
{
	int errnum = write_all(to, data, size);

	if (errnum)
		return error_advise(error_os(errnum, "can't copy it to a temporary file"),
				    "Set TMPDIR to a folder with more room");
	unpacker->written_bytes += size;
	return NULL;
}

static struct sift_error *feed(struct unpacker *unpacker, const uint8_t *data, size_t size, int to)
{
	ZSTD_inBuffer in = {data, size, 0};
	uint8_t plain[64 * KIB];

	unpacker->read_bytes += size;
	if (unpacker->packing == PACKING_NONE)
		return put(unpacker, data, size, to);
	for (bool more = true; more && !unpacker->broken;) {
		ZSTD_outBuffer out = {plain, sizeof(plain), 0};

		step(unpacker, &in, &out);
		/* There is no point in unpacking the whole of something else. */
		if (!unpacker->written_bytes && out.pos >= 8)
			unpacker->broken |= memcmp(plain, "PERFILE2", 8) != 0 &&
					    memcmp(plain, "2ELIFREP", 8) != 0;
		TRY(put(unpacker, plain, out.pos, to));
		if (unpacker->written_bytes >
		    unpacker->read_bytes * MAX_INFLATION + INFLATION_ALLOWANCE_BYTES)
			return error_new("it unpacks to more than %d times its size, which is the "
					 "limit. If you trust it, unpack it yourself",
					 MAX_INFLATION);
		more = in.pos < in.size || out.pos == out.size;
	}
	return NULL;
}

struct sift_error *unpack(enum packing packing, const uint8_t *start, size_t start_size,
			  const struct byte_source *from, int to)
{
	scoped(unpacker) struct unpacker unpacker = {.packing = packing};
	uint8_t packed[64 * KIB];

	unpacker.zstd = ZSTD_createDCtx();
	if (!unpacker.zstd || inflateInit2(&unpacker.gzip, GZIP_WINDOW_BITS) != Z_OK)
		return error_no_memory();
	TRY(feed(&unpacker, start, start_size, to));
	while (!unpacker.broken) {
		ssize_t got = source_read(from, packed, sizeof(packed), unpacker.read_bytes);

		if (got < 0)
			return error_os(errno, "can't read it");
		if (!got)
			break;
		TRY(feed(&unpacker, packed, (size_t)got, to));
	}
	if (!unpacker.written_bytes)
		return error_damaged(
			"its compressed data is cut short or damaged from offset 0 on");
	return NULL;
}
