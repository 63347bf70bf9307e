#include "base/sort.h"

#include <string.h>

#define DIGIT_BITS 11
#define DIGIT_MASK (BIT(DIGIT_BITS) - 1)

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
			  unsigned int shift)
{
	uint32_t next[BIT(DIGIT_BITS) + 1] = {};

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift & DIGIT_MASK) + 1]++;
	for (size_t digit = 1; digit <= DIGIT_MASK; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[from[i].key >> shift & DIGIT_MASK]++] = from[i];
}

/* The bits that all keys share are skipped. */
void keyed_sort(struct keyed *items, struct keyed *spare, size_t count)
{
	struct keyed *from = items, *to = spare;
	uint64_t varying = 0;

	for (size_t i = 1; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	while (varying) {
		unsigned int shift = (unsigned int)__builtin_ctzll(varying);
		struct keyed *filled = to;

		sort_by_digit(from, to, count, shift);
		varying &= ~(DIGIT_MASK << shift);
		to = from;
		from = filled;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
