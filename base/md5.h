/* MD5, as in RFC 1321. It is for comparing with the checksums that compilers write. */
#pragma once

#include "base/macros.h"

struct md5 {
	uint8_t bytes[16];
};

struct md5 md5_of(const void *data, size_t size);
