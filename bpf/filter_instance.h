/* The inside of a kernel filter, shared by its loader and the pools of pinned slots. */
#pragma once

#include "bpf/filter.h"
#include "bpf/filter_shared.h"
#include "bpf/object.h"

struct kernel_filter {
	struct object object; /* empty in a slot */
	int program_fd, slot_fd;
	uint32_t hands_on;
	struct mapped_array state_mapping, counters_mapping;
	struct filter_state *state;
};

struct kernel_filter *filter_instance_new(void);
/* Loads the best program that this kernel takes. */
MUST_USE struct sift_error *filter_instance_load(struct kernel_filter *instance,
						 const struct filter_constants *constants);
MUST_USE struct sift_error *filter_instance_map(struct kernel_filter *instance, int state_fd,
						int counters_fd);
/* Writes the table and zeroes the counters. */
MUST_USE struct sift_error *filter_instance_set(struct kernel_filter *instance,
						const struct filter *filter,
						const struct kernel_filter_options *options);

static inline void filter_instance_destroy(struct kernel_filter **instance)
{
	kernel_filter_close(*instance);
}
