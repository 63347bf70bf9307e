/* `report --pprof`: a gzipped profile.proto, which pprof and fleet profilers read. */
#pragma once

#include "report/profile/profile.h"

/* Nothing is named in it that the selected samples don't show. */
MUST_USE struct sift_error *pprof_print(const struct profile *profile, struct recordings recordings,
					struct out *out);
