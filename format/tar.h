/* The headers of a tar file, as POSIX specifies them for pax. */
#pragma once

#include "base/macros.h"

#define TAR_BLOCK_BYTES 512
#define TAR_MAGIC "ustar"

enum tar_type {
	TAR_FILE = '0',
	TAR_FOLDER = '5',
	TAR_EXTENDED = 'x', /* lines of "LENGTH key=value" about the next member */
};

struct tar_header {
	char name[100], mode[8], uid[8], gid[8], size[12], modified[12], checksum[8];
	char type, link[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
	char prefix[155], padding[12];
};

_Static_assert(sizeof(struct tar_header) == TAR_BLOCK_BYTES, "a header is one block");

/* The checksum's own field counts as blanks. */
static inline uint32_t tar_checksum(const struct tar_header *header)
{
	const size_t own = offsetof(struct tar_header, checksum);
	uint32_t sum = 0;

	for (size_t i = 0; i < sizeof(*header); i++)
		sum += i - own < sizeof(header->checksum) ? ' ' : ((const uint8_t *)header)[i];
	return sum;
}
