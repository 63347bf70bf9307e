/*
 * A probe makes a tracepoint of any function's entry or return, or of a marker that a program has
 * for that. It is defined by lines that are written to tracefs, one for each place in the code, and
 * from then on it is a tracepoint like any other.
 *
 * The kernel also has a PMU for probes, which needs no definition. But such an event can't be
 * inherited: a fork would read its path from the memory of the forking process, and fail.
 */
#pragma once

#include "base/error.h"
#include "base/out.h"
#include "base/vec.h"

/* As a user asks for it. */
struct probe_request {
	const char *binary; /* a path, a command or a library; NULL: the kernel */
	const char *where;  /* "FUNCTION[+OFFSET]" or "[PROVIDER:]MARKER", which may be a glob */
	bool is_return, is_marker;
	const char *arguments; /* in the kernel's syntax. NULL: the first six, or the result */
};

struct probe {
	char *name; /* of the function, with any offset; or "PROVIDER:MARKER" */
	char *path; /* NULL: the kernel */
	bool is_return;
	string_vec places; /* what follows the event's name in each line */
};

typedef VEC(struct probe) probe_vec;

/* resolve.c */
/* The path of a binary, from the root. To be freed. */
MUST_USE struct sift_error *probe_find_binary(const char *name, char **path);
/* Appends one for each name that fits. */
MUST_USE struct sift_error *probes_resolve(probe_vec *probes, struct probe_request request);
/* From a < to its >, between which a name may have commas and blanks. Otherwise 0. */
size_t probe_template_length(const char *text);
void probes_destroy(probe_vec *probes);

/* markers.c */
/* A marker's arguments, such as "-4@%edi 8@8(%rsp)", as far as the kernel can fetch them. */
void probe_translate_arguments(const char *text, string_vec *fetches);

/* definitions.c */
/* As a group or an event may be called. To be freed. */
char *probe_identifier(const char *text);
/* The lines that define it as the tracepoint "GROUP:EVENT". */
void probe_print_definition(const struct probe *probe, const char *tracepoint, struct out *out);
MUST_USE struct sift_error *probe_define(int tracefs, const struct probe *probe,
					 const char *tracepoint);

struct defined_probe {
	char *tracepoint;
	char *place; /* its first: "PATH:OFFSET ARGUMENTS", or "FUNCTION ARGUMENTS" */
	bool is_return, is_in_kernel;
};

typedef VEC(struct defined_probe) defined_probe_vec;

void probes_list(int tracefs, defined_probe_vec *defined);
/* 0 or an errno, which is EBUSY while it is in use. */
int probe_remove(int tracefs, const struct defined_probe *probe);
void defined_probes_destroy(defined_probe_vec *defined);
