/* `--header`: what a recording says about itself, in perf's layout. */
#pragma once

#include "replay/recording.h"

/* `in_full`: with the CPUs, the caches and the memory nodes. */
void header_print(const struct recording *recording, bool in_full, struct out *out);
