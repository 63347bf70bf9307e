/* `perfsift report`: one pass over the recordings, into the view that was asked for. */
#pragma once

#include "report/export/folded.h"
#include "report/views/summary.h"
#include "report/views/table/table.h"

struct report_options {
	struct replay_options replay;
	struct table_options table;
	bool summary, no_names, stats, header, header_only, folded, json, asks_for_graph;
	const char *flamegraph, *pprof; /* files to write */
	const char *event;		/* for the folded stacks and the flame graph */
	bool no_source, full_header, thread_counts;
	/* Of the table. It is parsed again once the first input has said which fields it has. */
	struct table_layout *layout;
	const struct layout_request *layout_request;
	enum weight weight;
	bool has_weight; /* it was asked for */
	uint64_t interval_ms, time_quantum_ns;
	struct gates gates;
};

MUST_USE struct sift_error *report_run(struct report_options *options,
				       const struct workshop *workshop, struct out *out);
