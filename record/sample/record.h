/* `perfsift record`: samples events on a target into perf.data. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"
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
	uint64_t max_files;	     /* 0: no limit */
};

/* The flight recorder's window. With neither, there is none. */
struct keep_last {
	uint64_t ns, bytes;
};

#define DEFAULT_WAIT_THRESHOLD_NS NS_PER_MS

/* In the place of an output: see rolling/rolling.h. */
struct rolling_options {
	uint64_t interval_ns;
	const atomic_bool *forgets; /* all but the last interval. Any thread may change it. */
	/* After each interval, on the recorder's thread: it gets the recording so far, as a file in
	 * memory to close. NULL: the recording doesn't roll. */
	void (*deliver)(void *context, int fd);
	void *context;
};

/* What is there before a recording begins. */
enum synthesized {
	SYNTHESIZE_TASKS = 1 << 0,
	SYNTHESIZE_MAPS = 1 << 1,
	SYNTHESIZE_CGROUPS = 1 << 2,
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
	void (*started)(void *context); /* likewise, once the events count */
};

struct record_options {
	struct target_options target;
	event_specs events;
	const char *output;
	struct queue *queue; /* takes the place of `output`, which then only names it; or NULL */
	char *const *command_line;

	uint64_t period, frequency;
	bool strict_frequency, no_samples, counts_threads;
	uint64_t sample_type; /* fields that were asked for */
	uint64_t branch_sample_type, user_registers, interrupt_registers;
	struct call_graph call_graph;
	bool user_callchains, kernel_callchains;
	int clock;
	bool all_user, all_kernel, all_cgroups, switch_events, namespaces;

	unsigned int unsynthesized; /* of enum synthesized */
	uint64_t realtime_priority; /* 0: none */
	/* At each tick, a READ record tells a live reader that no earlier sample is to come. */
	bool has_heartbeat;

	enum filter_engine engine;
	enum encoding encoding;
	uint64_t ring_pages, max_bytes;
	int zstd_level;
	struct switch_output switch_output;
	struct keep_last keep_last;
	struct rolling_options rolling;
	uint64_t wait_threshold_ns; /* shorter waits are added up */
	const char *on_output;	    /* or NULL */
	bool timestamp_filename;
	bool save_objects, jvm_map, no_bpf_events, quiet;
	bool no_cache; /* of the binaries that were sampled */
	struct record_listener listener;
};

static inline bool record_keeps_last(const struct record_options *options)
{
	return options->keep_last.ns || options->keep_last.bytes;
}

/* Does it hold its records in memory, and let the old ones go? */
static inline bool record_rolls(const struct record_options *options)
{
	return options->rolling.deliver || record_keeps_last(options);
}

/* Are its accounts closed and opened again while the counters run? */
static inline bool record_has_parts(const struct record_options *options)
{
	return options->switch_output.on || record_rolls(options);
}

/* Even its last file. */
static inline bool record_names_by_time(const struct record_options *options)
{
	return options->switch_output.on || options->timestamp_filename;
}

/* On our monotonic clock; or UINT64_MAX. */
static inline uint64_t switch_output_next_ns(const struct switch_output *when)
{
	return when->interval_ns ? clock_ns(CLOCK_MONOTONIC) + when->interval_ns : UINT64_MAX;
}

/* The events in `options` are completed in place. The writing of its queue is always ended. */
MUST_USE struct sift_error *record_run(struct record_options *options, int *exit_status);
