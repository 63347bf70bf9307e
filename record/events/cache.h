/* The names of the generic cache events, such as L1-dcache-load-misses. */
#pragma once

#include "base/macros.h"

MUST_USE bool cache_event_parse(const char *name, uint64_t *config);
