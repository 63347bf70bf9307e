/* `perfsift script`: a recording's samples, one by one, in perf's layout or as JSON. */
#pragma once

#include "replay/replay.h"
#include "report/views/script/fields.h"

enum time_base {
	TIME_AS_RECORDED,
	TIME_SINCE_FIRST,
	TIME_SINCE_LAST,
};

struct script_options {
	struct replay_options replay;
	struct field_choice fields;
	bool nanoseconds, header, header_only, hide_stacks, dump, json;
	bool show_tasks, show_maps, show_switches, show_namespaces, show_cgroups, show_bpf;
	bool show_text_pokes, show_rounds, show_lost, show_filtered;
	bool full_header, splits_events;
	enum time_base time_base;
	string_vec last_frames; /* the functions that a stack is printed up to */
};

MUST_USE struct sift_error *script_run(const struct script_options *options,
				       const struct workshop *workshop, struct out *out);
