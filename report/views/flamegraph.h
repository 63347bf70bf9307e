/* `report --flamegraph`: one self-contained page. */
#pragma once

#include "report/views/profile.h"
#include "report/views/timeline.h"

/* `timelines` has one for each session. */
void flamegraph_print(struct profile *profile, const struct sessions *sessions,
		      const struct timeline *timelines, struct out *out);
