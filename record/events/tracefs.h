/* Tracepoints, as tracefs describes them. */
#pragma once

#include "format/bytes.h"
#include "record/events/spec.h"

/* Where tracefs is not mounted, root gets a mount of its own that no one else sees. */
MUST_USE struct sift_error *tracefs_open(int *fd);
/* Appends "system:name" for each tracepoint that the two globs match. */
void tracefs_match(int tracefs, const char *system, const char *name, string_vec *found);
/* One of the files of the tracepoint "system:name", such as "id" or "format"; or NULL. */
char *tracefs_read(int tracefs, const char *tracepoint, const char *file);
/* Into the config. */
MUST_USE struct sift_error *tracefs_read_id(int tracefs, const char *tracepoint, struct attr *attr);
/* The TRACING_DATA feature for these tracepoints. */
MUST_USE struct sift_error *tracefs_describe(const string_vec *tracepoints, struct bytes *data);
