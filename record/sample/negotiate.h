/* From the events that were asked for to those that this kernel, PMU and user can have. */
#pragma once

#include "record/sample/record.h"

/*
 * Settles which events there are, before anything is kept by their index. It drops those of a kind
 * of core that the target lacks, and adds those that others can't do without.
 */
MUST_USE struct sift_error *negotiate_event_list(struct record_options *options,
						 const struct target *target);
/* Settles what the kernel takes, and says what had to give. The side band is the last event. */
MUST_USE struct sift_error *negotiate_events(struct record_options *options,
					     const struct target *target);
