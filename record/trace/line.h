/* One system call as a line of text, in perf's layout, or of JSON. */
#pragma once

#include "record/trace/syscalls.h"
#include "record/trace/trace.h"

struct line_printer {
	const struct trace_options *options;
	struct syscalls *syscalls;
	struct out *out;
	struct out scratch;
	uint64_t start_ns, latest_ns;
	uint64_t shown, beyond_max, unread_arguments;
};

void line_print(struct line_printer *printer, const struct call *call);
