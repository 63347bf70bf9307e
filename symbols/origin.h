/* What a recording says about where and when it was made. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

/* One moment, on the wall clock and on that of the records. */
struct clock_anchor {
	uint64_t wall_ns; /* 0: the recording has none */
	uint64_t own_ns;
	bool may_drift; /* as NTP doesn't steer the records' clock */
};

struct origin {
	const char *path; /* NULL for stdin */
	const char *hostname, *release;
	time_t modified; /* 0: unknown */
	uid_t owner;
	struct clock_anchor anchor;
	bool has_other_clock;  /* than one that counts from the boot and stops in a suspend */
	bool fetches_jvm_maps; /* its recorder does */
	bool is_rolling;       /* it is live, and is read again and again */
};
