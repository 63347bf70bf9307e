/*
 * Some of Intel's events open only in a group with another: the topdown metrics under `slots`, and
 * `mem-loads` with a data source after `mem-loads-aux`. These functions form such groups, and add
 * the companion where the user gave none. An added one only counts.
 */
#pragma once

#include "record/events/spec.h"

MUST_USE struct sift_error *companions_add_slots(event_specs *specs);
/* Without `has_data_source`, only an event with a filter may come to sample one. */
MUST_USE struct sift_error *companions_add_loads_aux(event_specs *specs, bool has_data_source);
