/* `report --flamegraph`: one self-contained page. */
#pragma once

#include "report/profile/profile.h"
#include "report/views/timeline.h"

/* `timelines` has one for each recording. */
void flamegraph_print(const struct profile *profile, struct recordings recordings,
		      const struct timeline *timelines, struct out *out);
