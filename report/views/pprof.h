/* `report --pprof`: the profile as a gzipped profile.proto, which pprof and fleet profilers read.
 */
#pragma once

#include "report/views/profile.h"

MUST_USE struct sift_error *pprof_print(struct profile *profile, const struct sessions *sessions,
					struct out *out);
