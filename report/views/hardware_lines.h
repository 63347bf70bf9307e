/* What -I adds to a recording's header: the CPUs, their caches and the memory nodes. */
#pragma once

#include "base/out.h"
#include "format/meta.h"

/* False for a feature that is none of those. */
bool hardware_lines_print(const struct meta *meta, enum feature feature, struct out *out);
