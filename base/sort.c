#include "base/sort.h"

#include <string.h>

#include "base/cleanup.h"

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

uint32_t *sort_ranked(void *items, size_t count, size_t size_bytes,
		      int (*compare)(const void *a, const void *b))
{
	/* Each item is followed by its index, in a word that keeps the next one aligned. */
	const size_t stride = size_bytes + sizeof(uint64_t);
	scoped(memory) char *tagged = xreallocarray(NULL, count + 1, stride);
	uint32_t *ranks = xcalloc(count, sizeof(*ranks));

	for (uint32_t i = 0; i < count; i++) {
		memcpy(tagged + i * stride, (char *)items + i * size_bytes, size_bytes);
		memcpy(tagged + i * stride + size_bytes, &i, sizeof(i));
	}
	qsort(tagged, count, stride, compare);
	for (uint32_t rank = 0, old; rank < count; rank++) {
		memcpy((char *)items + rank * size_bytes, tagged + rank * stride, size_bytes);
		memcpy(&old, tagged + rank * stride + size_bytes, sizeof(old));
		ranks[old] = rank;
	}
	return ranks;
}
