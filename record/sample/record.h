/* `perfsift record`: samples events on a target into perf.data. */
#pragma once

#include <stdatomic.h>

#include "format/extension.h"
#include "format/queue.h"
#include "format/verdict.h"
#include "record/events/spec.h"
#include "record/target/target.h"

enum filter_engine {
	ENGINE_AUTO,
	ENGINE_BPF,
	ENGINE_USER,
};

/* When to go on in a new file. */
struct switch_output {
	bool on;
	uint64_t bytes, interval_ns; /* besides on request */
};

/* In the place of an output: see rolling/rolling.h. */
struct rolling_options {
	uint64_t interval_ns;
	const atomic_bool *forgets; /* all but the last interval. Any thread may change it. */
	/* After each interval, on the recorder's thread: it gets the recording so far, as a file in
	 * memory to close. NULL: the recording doesn't roll. */
	void (*deliver)(void *context, int fd);
	void *context;
};

#define MAX_FREQUENCY UINT64_MAX

/* What an output took. All of it lasts only while the listener is called. */
struct record_outcome {
	const char *path;
	uint64_t written_bytes;
	bool all_written;
	const struct meta *meta;
	const struct event *side_band; /* the one of its events that nobody asked for */
	const struct ledger *ledger;
	const struct verdict *verdict;
};

struct record_listener {
	/* At the end of each file, on the recorder's thread. May be NULL. */
	void (*closed)(void *context, const struct record_outcome *outcome);
	void *context;
};

struct record_options {
	struct target_options target;
	event_specs events;
	const char *output;
	struct queue *queue; /* takes the place of `output`, which then only names it; or NULL */
	char *const *command_line;

	uint64_t period, frequency;
	uint64_t sample_type; /* fields that were asked for */
	uint64_t branch_sample_type, user_registers, interrupt_registers;
	struct call_graph call_graph;
	bool user_callchains, kernel_callchains;
	int clock;
	bool all_user, all_kernel, all_cgroups, switch_events, namespaces;

	enum filter_engine engine;
	enum encoding encoding;
	uint64_t ring_pages, max_bytes;
	int zstd_level;
	struct switch_output switch_output;
	struct rolling_options rolling;
	bool save_objects, jvm_map, no_bpf_events, quiet;
	bool no_cache; /* of the binaries that were sampled */
	struct record_listener listener;
};

/* The events in `options` are completed in place. The writing of its queue is always ended. */
MUST_USE struct sift_error *record_run(struct record_options *options, int *exit_status);
