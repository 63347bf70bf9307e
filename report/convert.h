/* `perfsift convert`: rewrites a recording in another form. */
#pragma once

#include "format/extension.h"
#include "report/session.h"

struct convert_options {
	struct session_options session;
	const char *output;
	enum encoding encoding;
	int zstd_level;
	uint64_t attr_size;
	bool pipe_mode;
};

MUST_USE struct sift_error *convert_run(const struct convert_options *options);
