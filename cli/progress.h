/* A line on stderr that says how far a long reading is. */
#pragma once

#include "replay/replay.h"

struct progress_line {
	uint64_t started_ns, shown_ns;
};

/* Only on a terminal, and not if output that is printed as the input is read would mix with it. */
void progress_line_attach(struct progress_line *line, struct replay_options *options,
			  bool prints_as_it_reads);
