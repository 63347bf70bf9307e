/* `perfsift stat`: counts events. */
#pragma once

#include "record/events/spec.h"
#include "record/target/target.h"

struct stat_options {
	struct target_options target;
	event_specs events;
	uint64_t runs; /* 0: until interrupted */
	uint64_t interval_ms, max_intervals;
	bool per_cpu, no_scale, no_big_numbers, json;
	const char *separator;
	const char *attr_map; /* NULL: the default */
	u32_vec program_ids;
	int output_fd;
};

MUST_USE struct sift_error *stat_run(struct stat_options *options, int *exit_status);
