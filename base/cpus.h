/* How many CPUs this process can keep busy. */
#pragma once

#include "base/macros.h"

/* Those of its affinity, within the quota of its cgroups. At least 1. */
uint32_t usable_cpus(void);
