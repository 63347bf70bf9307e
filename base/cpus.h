/* How many CPUs this process can keep busy. */
#pragma once

#include "base/macros.h"

/* At least 1. */
uint32_t usable_cpus(void);
