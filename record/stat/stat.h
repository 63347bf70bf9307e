/* `perfsift stat`: counts events. */
#pragma once

#include "record/events/spec.h"
#include "record/target/target.h"

/* What has a row of its own. Those from AGGREGATE_CORE on are parts of the machine. */
enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_THREAD,
	AGGREGATE_CORE,
	AGGREGATE_CLUSTER,
	AGGREGATE_CACHE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
	AGGREGATIONS,
};

struct stat_options {
	struct target_options target;
	event_specs events;
	uint64_t runs; /* 0: until interrupted */
	uint64_t interval_ms, max_intervals;
	const char *before, *after; /* shell commands around each run; or NULL */
	bool syncs, no_scale;
	const char *attr_map; /* NULL: the default */
	u32_vec program_ids;

	enum aggregation aggregation;
	uint64_t cache_level; /* 0: the last */
	bool no_merge;	      /* of the units of an uncore PMU */
	bool merges_cores;

	bool no_big_numbers, json, metrics_only, quiet;
	bool shows_runs, sums_intervals, no_summary_column, clears_screen;
	const char *separator;
	int output_fd;

	const char *recording; /* to write the counts to as well; or NULL */
	char *const *command_line;
};

MUST_USE struct sift_error *stat_run(struct stat_options *options, int *exit_status);
/* Prints the counts of a recording of `stat record`. `options` has no events, and gets those. */
MUST_USE struct sift_error *stat_report(struct stat_options *options, const char *path);
