/* The header features that say which CPUs and which blocks of memory each NUMA node has. */
#pragma once

#include "format/meta.h"

void numa_describe(struct meta *meta);
