/* An event's attribute, of whatever size its producer gave it, and the names of generic events. */
#pragma once

#include <linux/perf_event.h>

#include "format/layout.h"

#define ATTR_MIN_BYTES 64
#define ATTR_KEPT_BYTES 256

/* Newer than some of the systems that we build on. */
#define FORMAT_LOST BIT(4)
#define BRANCH_COUNTERS BIT(19)
#define SOFTWARE_CGROUP_SWITCHES 11

/* What lies past the fields we know is kept, so that a rewritten file still has it. */
struct attr {
	union {
		struct perf_event_attr is;
		uint8_t bytes[ATTR_KEPT_BYTES];
	};
};

void attr_load(struct attr *attr, const void *data, size_t size);
/* The smallest of the kernel's sizes that holds every field in use. */
uint32_t attr_smallest_size(const struct attr *attr);
void attr_swap(uint8_t *data, size_t size, enum swap swap);

static inline uint64_t attr_config3(const struct attr *attr)
{
	return *(const unaligned_u64 *)(attr->bytes + 128);
}

static inline void attr_set_config3(struct attr *attr, uint64_t value)
{
	*(unaligned_u64 *)(attr->bytes + 128) = value;
}

static inline bool attr_is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       attr_is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

/* Then its samples can be held against its counter, one for one. */
static inline bool attr_samples_every_hit(const struct perf_event_attr *attr)
{
	return !attr->freq && attr->sample_period == 1 && !attr_is_clock(attr);
}

struct generic_event {
	uint32_t type, config;
	const char *name, *alias;
	const char *constant; /* after PERF_COUNT_ */
};

/* Ends with an entry that has no name. */
extern const struct generic_event generic_events[];

const struct generic_event *generic_event_find(uint32_t type, uint64_t config);

struct cache_kind {
	const char *name;
	uint8_t operations; /* a bit for each of load, store and prefetch that it has */
};

#define CACHE_KINDS 7
#define CACHE_OPERATIONS 3
extern const struct cache_kind cache_kinds[CACHE_KINDS];

#define EVENT_NAME_BYTES 128

/* The name perf gives an event when the file has none. */
void attr_name(const struct perf_event_attr *attr, char name[EVENT_NAME_BYTES]);
