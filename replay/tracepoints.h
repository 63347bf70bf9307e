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
/* "system:name", or only the name. */
bool tracepoints_is_called(const struct tracepoints *tracepoints, const struct event *event,
			   const char *name);
/* Appends the names of the event's own fields, without those that all tracepoints have. */
void tracepoints_list_fields(const struct tracepoints *tracepoints, const struct event *event,
			     string_vec *names);
/* A field's plain value: a number, a string, which is not escaped, or an array in brackets. False
 * if the sample has none of that name. */
bool tracepoints_print_field(const struct tracepoints *tracepoints, const struct sample *sample,
			     const char *name, struct out *out, bool *is_string);
/* The sample's fields as the kernel would print them. The text lasts until the next call. */
const char *tracepoints_print(struct tracepoints *tracepoints, const struct sample *sample,
			      const struct context *context);
void tracepoints_close(struct tracepoints *tracepoints);
