/* What a recording says about where it was made. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

struct origin {
	const char *path; /* NULL for stdin */
	const char *hostname, *release;
	time_t modified; /* 0: unknown */
	uid_t owner;
};
