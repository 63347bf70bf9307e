/* `perfsift convert`: rewrites a recording in another form. */
#pragma once

#include "format/extension.h"
#include "report/export/stamps.h"

struct convert_options {
	struct replay_options replay;
	const char *output;
	enum encoding encoding;
	int zstd_level;
	uint64_t attr_size;
	bool pipe_mode;
	bool unwinds; /* where a binary is missing, only with replay.symbols.force */
	enum stamping stamping;
	known_id_vec known_ids;
};

MUST_USE struct sift_error *convert_run(const struct convert_options *options,
					const struct workshop *workshop);
