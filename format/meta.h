/*
 * What a recording says about itself: its events, their ids, and its header features. The reader
 * fills one in, from a file's header or from the records that open a pipe; the writer writes one.
 */
#pragma once

#include "base/table.h"
#include "base/vec.h"
#include "format/cursor.h"
#include "format/features.h"
#include "format/sample.h"

struct event {
	struct attr attr;
	uint32_t index;
	char *name;
	bool named; /* by the file, rather than after its attribute */
	u64_vec ids;
	uint32_t leader;     /* the index of its group's leader, or its own */
	uint32_t group_size; /* in a leader */
	char *group_name;
	uint32_t next_alike; /* see meta.tracepoints */
	bool is_unwound;     /* it had DESC_UNWOUND at its first sample */
};

struct meta {
	VEC(struct event *) events;
	struct table by_id;
	/* A config -> the last of its events that may lack a name. They form a ring, in order. */
	struct table tracepoints;
	struct bytes features[FEATURE_COUNT]; /* in native byte order */
	bool has_feature[FEATURE_COUNT];
	int sample_id_at, trailer_id_at;
};

MUST_USE struct sift_error *meta_add_event(struct meta *meta, const struct attr *attr,
					   struct event **added);
MUST_USE struct sift_error *meta_add_id(struct meta *meta, struct event *event, uint64_t id);
MUST_USE struct sift_error *event_set_name(struct event *event, const char *name, size_t room);
/* Names the first event of this tracepoint that has no name yet, if there is one. */
MUST_USE struct sift_error *meta_name_tracepoint(struct meta *meta, uint64_t config,
						 const char *name, size_t room);
/* `copy` is zeroed, or is an earlier copy: then the events that it has keep their attributes. */
MUST_USE struct sift_error *meta_copy(struct meta *copy, const struct meta *meta);
void meta_destroy(struct meta *meta);

static inline struct event *meta_event_by_id(const struct meta *meta, uint64_t id)
{
	if (meta->events.count == 1)
		return meta->events.items[0];

	uint32_t index = table_get(&meta->by_id, id);

	return index == TABLE_NONE ? NULL : meta->events.items[index];
}

/*
 * The event of one of the kernel's records, whose body is of the other byte order if `swapped`.
 * NULL for a sample with an id that no event has.
 */
struct event *meta_event_of(const struct meta *meta, const struct record_header *header,
			    bool swapped);

static inline bool event_is_dummy(const struct event *event)
{
	return attr_is_software(&event->attr.is, PERF_COUNT_SW_DUMMY);
}

static inline uint64_t event_first_id(const struct event *event)
{
	return event->ids.count ? event->ids.items[0] : 0;
}

/* Empties a feature and marks it present, for the caller to fill. */
struct bytes *meta_set_feature(struct meta *meta, enum feature feature);

/* Of the first and the last sample; 0: unknown. perf needs them for a --time in percent. */
struct sample_times {
	uint64_t first, last;
};

struct sample_times meta_sample_times(const struct meta *meta);
void meta_set_sample_times(struct meta *meta, uint64_t first, uint64_t last);

/* An absent feature reads as an empty one. */
struct cursor meta_feature(const struct meta *meta, enum feature feature);
/* A feature that is one string; "" if absent. */
const char *meta_string(const struct meta *meta, enum feature feature);
