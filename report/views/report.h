/* `perfsift report`: one pass over the recordings, into the view that was asked for. */
#pragma once

#include "report/views/histogram/histogram.h"
#include "report/views/summary.h"

struct report_options {
	struct session_options session;
	struct histogram_options histogram;
	bool summary, stats, header, header_only, folded, json, asks_for_graph;
	const char *flamegraph, *pprof; /* files to write */
	const char *event;		/* for the folded stacks */
	uint64_t interval_ms, time_quantum_ns;
	struct gates gates;
};

MUST_USE struct sift_error *report_run(const struct report_options *options, struct out *out);
