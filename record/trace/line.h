/* One system call or sighting as a line of text, in perf's layout, or of JSON. */
#pragma once

#include "record/trace/sighting.h"
#include "record/trace/syscalls.h"

struct line_printer {
	const struct trace_options *options;
	struct syscalls *syscalls;
	struct out *out;
	struct out scratch;
	uint64_t start_ns, latest_ns;
	uint64_t shown, withheld; /* calls; the second by --max-events and --min-stack */
	uint64_t sightings_shown, sightings_withheld;
	uint64_t unread_arguments;
};

/* `stack` is as a sighting's. */
void line_print(struct line_printer *printer, const struct call *call, const char *stack);
void line_print_sighting(struct line_printer *printer, const struct sighting *sighting,
			 const struct name *event);
/* 0 unless it failed. */
int call_errno(const struct call *call);

static inline bool lines_are_enough(const struct line_printer *printer)
{
	return printer->options->max_calls &&
	       printer->shown + printer->sightings_shown >= printer->options->max_calls;
}
