/* What the cgroup counter's programs share with their loader. */
#pragma once

#include "bpf/count.h"

#define CGROUP_COUNTER_MAX_EVENTS 64

/* The totals are an array of struct count, by CPU, then cgroup, then event. */
struct cgroup_counter_constants {
	__u32 events, cgroups, on_v1;
};
