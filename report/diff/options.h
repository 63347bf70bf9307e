/* What `perfsift diff` is asked for. */
#pragma once

#include "replay/replay.h"
#include "report/views/table/keys.h"

enum computation {
	COMPUTE_DELTA_ABS,
	COMPUTE_DELTA,
	COMPUTE_RATIO,
};

/* Recordings of one thing, and what to take of them. */
struct side_options {
	char *name; /* for messages */
	string_vec inputs;
	struct selection_options selection;
	bool is_stretch; /* its inputs are one timeline, and so one run */
};

struct diff_options {
	struct replay_options replay;	/* its inputs and selection are the sides' */
	VEC(struct side_options) sides; /* the baseline first */
	sort_key_vec keys;
	enum computation computation;
	uint64_t order; /* the side whose column ranks the rows */
	bool relative, baseline_only, show_period, as_json;
	const char *separator;	/* NULL: aligned columns */
	const char *flamegraph; /* the file to write; or NULL */
	double fail_above;	/* negative: there is no gate */
};
