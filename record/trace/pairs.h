/* A recording has a call as two samples. This does for those what the tracer does in the kernel. */
#pragma once

#include "record/trace/sighting.h"
#include "record/trace/tracing.h"

/* `exit` is NULL for a call that never returned. */
void pair_take(struct trace *trace, const struct sighting *entry, const struct sighting *exit);
