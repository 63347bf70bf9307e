/* The overhead table of `report`, in perf's layout or as JSON. */
#pragma once

#include "replay/replay.h"
#include "report/views/table/graph.h"
#include "report/views/table/layout.h"

struct table_options {
	sort_key_vec keys;
	struct graph_options graph;
	bool children, group, no_group, relative;
	bool show_samples, show_period, show_modes, as_json;
	enum hidden_mode hidden;
	double percent_limit;
	uint64_t max_rows;		   /* 0: no limit */
	const char *separator;		   /* NULL: aligned columns */
	const struct table_layout *layout; /* NULL: the usual figures, and then the keys */
};

/* The events of each table: one, or a group side by side. */
struct table_list {
	VEC(u32_vec) all;
};

void table_list_make(struct table_list *list, const struct profile *profile,
		     const struct table_options *options);
void table_list_destroy(struct table_list *list);

struct histogram_plan tables_plan(const struct table_options *options);
/* The least that a profile must keep for these tables. */
struct profile_plan tables_need(const struct table_options *options);
/* Every event's. `reading` says what was selected. */
void tables_print(const struct profile *profile, struct recordings recordings,
		  const struct table_options *options, const struct replay_options *reading,
		  struct out *out);
