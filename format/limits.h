/* What a recording may ask of its reader. docs/limits.md explains each. */
#pragma once

#include "base/macros.h"

#define MAX_EVENTS 16384
#define MAX_IDS (1 << 24)
#define MAX_CLAUSES 1024
#define MAX_STREAMS 4096
#define MAX_ATTR_BYTES 4096
#define MAX_RECORD_BYTES 65535
#define MAX_FEATURE_BYTES (256 * MIB)
#define MAX_ORDERING_BYTES (256 * MIB)
/* From one compressed record. */
#define MAX_INFLATED_BYTES (512 * MIB)
/* A file compressed as a whole may grow by this factor, and by the allowance. */
#define MAX_INFLATION 1000
#define INFLATION_ALLOWANCE_BYTES (64 * MIB)
