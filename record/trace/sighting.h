/* A sighting is a sample as trace needs it: a call's entry or exit, a page fault, or any other
 * event. */
#pragma once

#include "record/trace/trace.h"

enum sighting_kind {
	SIGHTING_EVENT,
	SIGHTING_FAULT,
	SIGHTING_ENTRY,
	SIGHTING_EXIT,
};

struct sighting {
	enum sighting_kind kind;
	uint32_t pid, tid, event;
	uint64_t time;
	const struct name *comm;
	/* Both are harmless on a terminal, and may be NULL. The stack has a line for each frame. */
	char *text, *stack;
	uint64_t code;
	uint64_t values[CALL_ARGUMENTS]; /* of an entry, its arguments; of an exit, the result */
};

/* On a worker. */
struct sighting sighting_of(const struct hit *hit, enum sighting_kind kind,
			    const struct trace_options *options);
/* Where the calls are BPF's, only CALL_STACK_EVENT's samples are entries. */
enum sighting_kind sighting_kind_of(const struct event *event, bool calls_are_sampled);
void sighting_destroy(struct sighting *sighting);
