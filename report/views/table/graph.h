/* The call graph under a row. Only the parts above the threshold are split further. */
#pragma once

#include "report/profile/parts.h"

enum graph_style {
	GRAPH_TREE,
	GRAPH_FRACTAL, /* percentages of the parent, rather than of the whole */
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

/* What tells a graph's frames apart. */
enum graph_key {
	GRAPH_BY_FUNCTION,
	GRAPH_BY_LINE,
	GRAPH_BY_ADDRESS,
};

struct graph_options {
	enum graph_style style;
	enum graph_value value;
	enum graph_key key;
	bool from_callers, has_order;
	double threshold_percent;
	uint64_t most_branches; /* of each frame; 0: no limit */
};

/* One thread's. */
struct graph {
	const struct graph_options *options;
	struct splitter splitter;
	struct out *out;
	uint64_t total_period;
	u32_vec leading, other; /* two stacks, for comparing */
};

/* What -g takes, such as "graph,0.5,caller". */
MUST_USE struct sift_error *graph_options_parse(struct graph_options *options, const char *text);

static inline uint64_t graph_threshold(const struct graph_options *options, uint64_t period)
{
	return (uint64_t)((double)period * options->threshold_percent / 100);
}

/* Reorders the chains. */
void graph_print(struct graph *graph, chain_vec *chains);
void graph_destroy(struct graph *graph);

/* "%*.2f%%", in red or green on a terminal if it is large. */
void print_percent(struct out *out, double percent, int width);
