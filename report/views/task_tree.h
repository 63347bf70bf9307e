/* `report --tasks` and `--mmaps`: who started whom, and what each process had mapped last. */
#pragma once

#include "replay/replay.h"

MUST_USE struct sift_error *task_tree_run(const struct replay_options *options, bool with_maps,
					  const struct workshop *workshop, struct out *out);
