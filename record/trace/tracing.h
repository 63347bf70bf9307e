/* The state of a trace, shared by the files that follow it. */
#pragma once

#include "bpf/tracer.h"
#include "record/trace/line.h"
#include "record/trace/summary.h"

/* Of what is no call. */
struct sighting_ledger {
	uint64_t filtered, lost, lost_stacks;
};

struct trace {
	const struct trace_options *options;
	struct target target;
	struct syscalls *syscalls;
	struct tracer *tracer; /* NULL if there is none */
	struct merger *merger; /* which then gets its calls; or NULL */
	struct out out;
	struct line_printer lines;
	struct call_summary summary;
	struct tracer_ledger at_last_summary;
	struct tracer_ledger besides; /* what the tracer knows nothing of */
	struct sighting_ledger sightings;
	uint64_t counted;
	uint64_t print_ns, tallies_ns; /* when those are due */
};

/* trace.c */
/* With -D, lets the target run for that long. */
MUST_USE struct sift_error *trace_sleep_out_delay(struct trace *trace);
/* After that: begins to trace, and lets the target run. */
MUST_USE struct sift_error *trace_start(struct trace *trace);
/* Does what is due: the summaries, the output, and the limit. */
MUST_USE struct sift_error *trace_keep_up(struct trace *trace);

/* merger.c */
/* From the start to the end, where there are samples. */
MUST_USE struct sift_error *trace_follow_samples(struct trace *trace);
void merger_take_call(struct merger *merger, const struct call *call);
