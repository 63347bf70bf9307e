/* Decodes tracepoint samples, by the formats that the recording carries. */
#pragma once

#include "format/meta.h"
#include "replay/resolver.h"

struct tracepoints;

/*
 * For one thread's use, and never NULL. Formats that are missing or broken cost only their events'
 * text. libtraceevent's parser has global state, so all callers must give the same lock.
 */
struct tracepoints *tracepoints_open(const struct bytes *tracing_data,
				     pthread_mutex_t *parser_lock);
/* Gives the event its name, if the file had none for it. */
void tracepoints_name(const struct tracepoints *tracepoints, struct event *event);
bool tracepoints_have_field(const struct tracepoints *tracepoints, const struct event *event,
			    const char *name);
/* A field that is a number. False if the sample has none of that name. */
bool tracepoints_read(const struct tracepoints *tracepoints, const struct sample *sample,
		      const char *name, uint64_t *value);
/* The sample's fields as the kernel would print them. The text lasts until the next call. */
const char *tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample,
			      const struct context *context);
void tracepoints_close(struct tracepoints *tracepoints);
