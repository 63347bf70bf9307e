/* `perfsift trace`: system calls, one by one or summed up. */
#pragma once

#include "bpf/tracer_shared.h"
#include "record/target/target.h"

struct trace_options {
	struct target_options target;
	string_vec selections; /* the arguments of -e */
	bool lines, summary, errno_summary, percentiles;
	bool failures_only, absolute_time, json;
	enum grouping grouping;
	uint64_t min_duration_ns, max_calls, interval_ms;
	uint64_t ring_pages, map_entries;
	int output_fd;
};

MUST_USE struct sift_error *trace_run(const struct trace_options *options, int *exit_status);
