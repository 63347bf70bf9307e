/*
 * `perfsift trace`: system calls, one by one or summed up. They come from BPF, which can copy what
 * their arguments point to. All else comes from *samples*: tracepoints, page faults and the calls'
 * stacks. Those are a recorder's, which runs beside the trace, or a recording's, which then has the
 * calls too.
 */
#pragma once

#include "bpf/tracer_shared.h"
#include "record/target/target.h"
#include "replay/replay.h"

#define CALL_ENTRY_EVENT "raw_syscalls:sys_enter"
#define CALL_EXIT_EVENT "raw_syscalls:sys_exit"
/* Of the samples that are taken only for a call's stack. */
#define CALL_STACK_EVENT "stacks"

struct trace_outcome {
	uint64_t shown, filtered, lost;
};

struct trace_listener {
	/* After the last of the output, on the trace's thread, of "calls" and of "events". May be
	 * NULL. */
	void (*closed)(void *context, const char *of, const struct trace_outcome *outcome);
	void *context;
};

/* The recorder, which writes into the queue of `samples`, with a heartbeat. */
struct trace_sampler {
	/* Returns once it samples. `calls` is the kernel's filter for the wanted ones; or NULL. */
	struct sift_error *(*start)(void *context, const struct target *target, const char *calls);
	/* It then writes what is left, and ends the queue. */
	void (*stop)(void *context);
	/* Waits for it, and gives its error. */
	struct sift_error *(*finish)(void *context);
	void *context;
};

struct trace_options {
	struct target_options target;
	string_vec selections; /* the calls of -e */
	u32_vec ignored_pids;
	bool calls; /* are traced at all */
	bool lines, summary, errno_summary, percentiles;
	bool failures_only, absolute_time, json, hides_comm;
	enum grouping grouping;
	uint64_t min_duration_ns, max_calls, interval_ms;
	uint64_t ring_pages, map_entries;
	int output_fd;
	bool marks_loss; /* in the lines, for a reader who won't see what the listener is told */
	struct trace_listener listener;

	struct replay_options samples; /* without an input, there are none */
	struct trace_sampler sampler;  /* without its functions, they are a recording's */
	uint64_t min_frames;
	bool has_kernel_frames; /* in the stacks of calls */
	bool uses_formats;	/* of the tracepoints, and not the fields' plain values */
};

MUST_USE struct sift_error *trace_run(const struct trace_options *options, int *exit_status);
