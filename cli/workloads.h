/* The workloads of `perfsift test -w`. */
#pragma once

#include "base/error.h"

#define WORKLOAD_ARGUMENTS 2

struct test_workload {
	const char *name, *operands;
	double defaults[WORKLOAD_ARGUMENTS];
	struct sift_error *(*run)(const double arguments[WORKLOAD_ARGUMENTS]);
};

/* Ends with an entry that has no name. */
extern const struct test_workload test_workloads[];
