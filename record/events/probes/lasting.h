/* `perfsift probe`: probes that stay until they are deleted, with perf's syntax and names. */
#pragma once

#include "record/events/probes/probe.h"

struct lasting_options {
	const char *binary; /* NULL: the kernel */
	bool is_dry_run, is_forced;
	bool only_prints; /* the definitions */
};

/* "[[GROUP:]EVENT=]FUNCTION[+OFFSET|%return] [ARGUMENT...]", or "%PROVIDER:MARKER". */
MUST_USE struct sift_error *lasting_add(const struct lasting_options *options, const char *text,
					struct out *out);
/* These take globs. Without a group, one fits the events of any. */
MUST_USE struct sift_error *lasting_delete(const struct lasting_options *options, const char *glob,
					   struct out *out);
MUST_USE struct sift_error *lasting_list(const char *glob, struct out *out);
/* After a !, those that don't fit; after a %, the markers. */
MUST_USE struct sift_error *lasting_list_functions(const struct lasting_options *options,
						   const char *glob, struct out *out);
