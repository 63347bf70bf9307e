/* A filter that runs in the kernel: one instance of the program, for one event. */
#pragma once

#include <sys/types.h>

#include "filter/filter.h"

struct kernel_filter;

struct kernel_filter_options {
	bool cgroup_on_v1;	 /* the perf_event controller is on a cgroup v1 hierarchy */
	bool clock_is_monotonic; /* which is the only one that an old kernel's filter can read */
	bool hands_on;		 /* kernel_filter_hand_on() may be called */
};

/* Loads a program of its own, which takes CAP_BPF and CAP_PERFMON. */
MUST_USE struct sift_error *kernel_filter_load(struct kernel_filter **result,
					       const struct filter *filter,
					       const struct kernel_filter_options *options);
/* Claims a slot that an administrator has pinned for this user. ENOENT: there are none. */
MUST_USE struct sift_error *kernel_filter_claim(struct kernel_filter **result,
						const struct filter *filter,
						const struct kernel_filter_options *options);
/* Attach it to the event with the smallest id first. Children inherit it. */
MUST_USE struct sift_error *kernel_filter_attach(struct kernel_filter *filter, int event_fd,
						 uint64_t id);
/* The samples that it keeps go on to this program, which then has the last word. */
MUST_USE struct sift_error *kernel_filter_hand_on(struct kernel_filter *filter, int program_fd);
/* What a clause has dropped on a CPU so far. */
struct drops kernel_filter_drops(const struct kernel_filter *filter, uint32_t cpu, uint32_t clause);
/* Close the events first. */
void kernel_filter_close(struct kernel_filter *filter);

/* Does this kernel show a filter every field of a sample, rather than just the basic ones? */
MUST_USE struct sift_error *kernel_filter_probe(bool *sees_every_field);

struct pool_status {
	uid_t user;
	uint32_t slots, busy;
	bool readable, other_version;
};

typedef VEC(struct pool_status) pool_status_vec;

#define ALL_USERS ((uid_t)-1)

/* Grows the user's pool to `slots`. */
MUST_USE struct sift_error *filter_pool_pin(uid_t user, uint32_t slots);
MUST_USE struct sift_error *filter_pool_unpin(uid_t user, uint32_t *removed_slots);
MUST_USE struct sift_error *filter_pool_status(pool_status_vec *pools);
