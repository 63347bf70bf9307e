/* Joins a recorder to a trace, for what BPF doesn't give it: tracepoints, page faults and stacks.
 */
#pragma once

#include <semaphore.h>

#include "cli/recording_thread.h"
#include "record/trace/trace.h"

struct sampler {
	struct record_options record; /* its events and its call graph are the caller's to give */
	bool wants_call_stacks;

	struct recording_thread recording;
	sem_t has_started; /* or has failed to */
	bool is_sampling;
	struct sift_error *error;
	char *pid; /* of the trace's command */
};

/* Makes it the source of the trace's samples. */
MUST_USE struct sift_error *sampler_open(struct sampler *sampler, struct trace_options *trace);
void sampler_destroy(struct sampler *sampler);
