/*
 * diff's --time. As in perf, colons part the range of one side from that of the next, and a time of
 * day has colons too.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Appends a text for each side, which is empty for one that is taken whole. */
MUST_USE struct sift_error *side_times_split(string_vec *times, const char *typed, size_t sides);
