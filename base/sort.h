/* Sorts that tell where each item came from. */
#pragma once

#include "base/vec.h"

struct keyed {
	uint64_t key;
	uint32_t index;
} PACKED;

/* A stable radix sort, for where qsort's comparisons cost too much. `spare` has room for as many.
 */
void keyed_sort(struct keyed *items, struct keyed *spare, size_t count);

/* As qsort(). Returns, by each item's old index, its new one. To be freed. */
uint32_t *sort_ranked(void *items, size_t count, size_t size_bytes,
		      int (*compare)(const void *a, const void *b));

#define vec_sort_ranked(vec, compare)                                                              \
	sort_ranked((vec)->items, (vec)->count, vec_item_size(vec), compare)
