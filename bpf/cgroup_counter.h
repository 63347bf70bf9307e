/* Credits the counters of some leaders to any number of cgroups. Descendants count toward
 * ancestors. */
#pragma once

#include "bpf/leader.h"

struct cgroup_counter;

struct cgroup_counter_options {
	struct leader *const *leaders; /* one for each event, or NULL */
	uint32_t events;
	const u64_vec *cgroup_ids;
	bool on_v1;
	bool pinned; /* see counter_must_be_pinned() */
};

MUST_USE struct sift_error *cgroup_counter_open(struct cgroup_counter **result,
						const struct cgroup_counter_options *options);
/* To each CPU's cgroup-switches event. */
MUST_USE struct sift_error *cgroup_counter_attach(const struct cgroup_counter *counter,
						  int event_fd);
/* Brings a CPU's totals up to now. */
MUST_USE struct sift_error *cgroup_counter_flush(const struct cgroup_counter *counter,
						 uint32_t cpu);
/* From an arbitrary start. */
struct count cgroup_counter_total(const struct cgroup_counter *counter, uint32_t cpu,
				  uint32_t cgroup, uint32_t event);
void cgroup_counter_close(struct cgroup_counter *counter);
