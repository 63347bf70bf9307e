/*
 * The header features that say which CPUs there are, and which share a core, a die, a socket or a
 * cache. Sysfs repeats all that for each CPU. We read it once for each thing shared, so that a
 * machine costs about two reads a core.
 */
#pragma once

#include "format/meta.h"

/* Unless it `is_hybrid`, all its cores are alike. */
void sharing_describe(struct meta *meta, bool is_hybrid);
