/*
 * A growable array of any type: `VEC(struct thing) things = {};`. The vec_try_* operations report
 * a failed allocation; the others exit on it. `scoped(memory)` guards a vector too, as its first
 * member is the pointer to free.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Returns the grown array and updates *capacity, or returns `items` and leaves it. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vec_item_size(vec) sizeof(__typeof__((vec)->items[0]))

#define vec_try_reserve(vec, wanted)                                                               \
	(likely((wanted) <= (vec)->capacity) ||                                                    \
	 ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, wanted, vec_item_size(vec)),     \
	  (wanted) <= (vec)->capacity))

#define vec_try_push(vec, ...)                                                                     \
	(vec_try_reserve(vec, (vec)->count + 1) &&                                                 \
	 ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))

#define vec_reserve(vec, wanted) (vec_try_reserve(vec, wanted) ? (void)0 : out_of_memory())
#define vec_push(vec, ...) (vec_try_push(vec, __VA_ARGS__) ? (void)0 : out_of_memory())

/* Grows the vector to at least `wanted` items; the new ones are zero. */
#define vec_extend(vec, wanted)                                                                    \
	do {                                                                                       \
		size_t wanted_ = (wanted);                                                         \
		if (unlikely(wanted_ > (vec)->count)) {                                            \
			vec_reserve(vec, wanted_);                                                 \
			memset((vec)->items + (vec)->count, 0,                                     \
			       (wanted_ - (vec)->count) * vec_item_size(vec));                     \
			(vec)->count = wanted_;                                                    \
		}                                                                                  \
	} while (0)

#define vec_append(vec, other)                                                                     \
	do {                                                                                       \
		if (!(other)->count)                                                               \
			break;                                                                     \
		vec_reserve(vec, (vec)->count + (other)->count);                                   \
		memcpy((vec)->items + (vec)->count, (other)->items,                                \
		       (other)->count * vec_item_size(vec));                                       \
		(vec)->count += (other)->count;                                                    \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

#define vec_each(item, vec)                                                                        \
	for (__typeof__(*(vec)->items) *item = (vec)->items;                                       \
	     item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare)         \
			  : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* Defines a comparison for qsort whose body sees the typed pointers `a` and `b`. */
#define COMPARISON(name, type)                                                                     \
	static int name##_typed(type const *a, type const *b);                                     \
	static int name(const void *a, const void *b)                                              \
	{                                                                                          \
		return name##_typed(a, b);                                                         \
	}                                                                                          \
	static int name##_typed(type const *a, type const *b)

/* In a vector sorted by `member`: how many items have it at or below `value`. */
#define vec_count_up_to(vec, member, value)                                                        \
	({                                                                                         \
		size_t low_ = 0, high_ = (vec)->count;                                             \
		while (low_ < high_) {                                                             \
			size_t middle_ = low_ + (high_ - low_) / 2;                                \
			if ((vec)->items[middle_].member <= (value))                               \
				low_ = middle_ + 1;                                                \
			else                                                                       \
				high_ = middle_;                                                   \
		}                                                                                  \
		low_;                                                                              \
	})

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;

/* Owns its strings. */
typedef VEC(char *) string_vec;

void strings_destroy(string_vec *strings);
