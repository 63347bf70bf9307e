/* --per-event-dump: a file for the lines of each event, called INPUT.EVENT.dump as in perf. */
#pragma once

#include "base/remarks.h"
#include "symbols/names.h"

struct event_files {
	const char *stem;
	VEC(struct event_file *) all;
	struct table by_name;
};

/* For one more sample. If its file can't be made, that is told at the end. */
struct out *event_files_next(struct event_files *files, const struct name *event);
/* Closes them, and tells what each holds. */
MUST_USE struct sift_error *event_files_finish(struct event_files *files,
					       const struct remarks *remarks);
void event_files_destroy(struct event_files *files);
