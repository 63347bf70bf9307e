/* From the events that were asked for to those that this kernel, PMU and user can have. */
#pragma once

#include "record/sample/record.h"

/* Settles what the kernel takes, and says what had to give. The side band is the last event. */
MUST_USE struct sift_error *negotiate_events(struct record_options *options,
					     const struct target *target);
