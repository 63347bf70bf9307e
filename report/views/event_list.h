/* `perfsift evlist`: the events of a recording. */
#pragma once

#include "replay/replay.h"

struct event_list_options {
	struct replay_options replay;
	bool shows_attributes, shows_rates, shows_groups, shows_fields;
};

MUST_USE struct sift_error *event_list_run(const struct event_list_options *options,
					   const struct workshop *workshop, struct out *out);
