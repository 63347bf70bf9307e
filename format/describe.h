/* How events are described in features and records: into a `struct meta`, and out of it. */
#pragma once

#include "format/meta.h"

/*
 * Checks a feature that was just stored in `meta`, makes it native and applies it to the events.
 * A broken one is dropped, with a SIFT_ERROR_DAMAGED.
 */
MUST_USE struct sift_error *describe_take_feature(struct meta *meta, unsigned int feature,
						  bool swapped);
/* Learns from a record what it says about the recording. Other records are ignored. */
MUST_USE struct sift_error *describe_take_record(struct meta *meta,
						 const struct record_header *header, bool swapped);

/* Sets EVENT_DESC and GROUP_DESC from the events. */
void describe_events(struct meta *meta, uint32_t attr_size);
void describe_add_attr(struct bytes *bytes, const struct event *event, uint32_t attr_size);
void describe_add_name_record(struct bytes *bytes, const struct event *event);
