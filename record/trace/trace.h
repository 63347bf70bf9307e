/* `perfsift trace`: system calls, one by one or summed up. */
#pragma once

#include "bpf/tracer_shared.h"
#include "record/target/target.h"

/* In calls. */
struct trace_outcome {
	uint64_t shown, filtered, lost;
};

struct trace_listener {
	/* After the last of the output, on the trace's thread. May be NULL. */
	void (*closed)(void *context, const struct trace_outcome *outcome);
	void *context;
};

struct trace_options {
	struct target_options target;
	string_vec selections; /* the arguments of -e */
	bool lines, summary, errno_summary, percentiles;
	bool failures_only, absolute_time, json;
	enum grouping grouping;
	uint64_t min_duration_ns, max_calls, interval_ms;
	uint64_t ring_pages, map_entries;
	int output_fd;
	bool marks_loss; /* in the lines, for a reader who won't see what the listener is told */
	struct trace_listener listener;
};

MUST_USE struct sift_error *trace_run(const struct trace_options *options, int *exit_status);
