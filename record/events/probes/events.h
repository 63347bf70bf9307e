/*
 * Probes as events of -e:
 *
 *     uprobe:BINARY:FUNCTION    uretprobe:BINARY:FUNCTION    usdt:BINARY:[PROVIDER:]MARKER
 *     kprobe:FUNCTION           kretprobe:FUNCTION
 */
#pragma once

#include "record/events/spec.h"

/* The length of what comes before the function or marker. 0 if `text` starts with no probe. */
size_t probe_event_prefix_length(const char *text);
/* Defines them, and appends their tracepoints. `text` has no terms and no modifiers. */
MUST_USE struct sift_error *probe_events_add(event_specs *specs, const char *text);
