/* Decodes tracepoint samples, by the formats that the recording carries. */
#pragma once

#include "report/stack.h"

struct tracepoints;

/* Never NULL. Formats that are missing or broken cost only their events' text. */
struct tracepoints *tracepoints_open(const struct meta *meta);
/* Gives the event its name, if the file had none for it. */
void tracepoints_name(const struct tracepoints *tracepoints, struct event *event);
/* The sample's fields as the kernel would print them. The text lasts until the next call. */
const char *tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample,
			      const struct context *context);
void tracepoints_close(struct tracepoints *tracepoints);
