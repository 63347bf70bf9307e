/* A stable radix sort of indexes by key, for where qsort's comparisons cost too much. */
#pragma once

#include "base/macros.h"

struct keyed {
	uint64_t key;
	uint32_t index;
} PACKED;

/* `spare` has room for as many. */
void keyed_sort(struct keyed *items, struct keyed *spare, size_t count);
