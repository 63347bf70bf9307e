#include "format/fingerprint.h"

#include <libdeflate.h>

#include "base/file.h"

/* docs/format.md specifies these. */
#define PIECE_BYTES (32 * KIB)
#define MAX_WHOLE_BYTES (8 * MIB)
#define PIECES_OF_LARGE 64

struct fingerprint fingerprint_of(int fd, struct extent extent)
{
	const bool is_whole = extent.size <= MAX_WHOLE_BYTES;
	const uint64_t pieces =
		is_whole ? (extent.size + PIECE_BYTES - 1) / PIECE_BYTES : PIECES_OF_LARGE;
	const uint64_t stride =
		is_whole ? PIECE_BYTES : (extent.size - PIECE_BYTES) / (PIECES_OF_LARGE - 1);
	uint32_t crc = 0, adler = 1;
	uint8_t piece[PIECE_BYTES];
	struct stat status;

	for (uint64_t i = 0; i < pieces; i++) {
		const size_t size = (size_t)MIN(PIECE_BYTES, extent.size - i * stride);

		if (!pread_all(fd, piece, size, extent.start + i * stride))
			return (struct fingerprint){};
		crc = libdeflate_crc32(crc, piece, size);
		adler = libdeflate_adler32(adler, piece, size);
	}
	if (fstat(fd, &status) < 0)
		return (struct fingerprint){};
	return (struct fingerprint){extent.size, (uint64_t)crc << 32 | adler,
				    is_whole ? 0 : timespec_ns(status.st_mtim)};
}
