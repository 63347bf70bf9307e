/* Spends its time in inlined calls whose code is interleaved, so that each has several ranges. */
#define INLINED static inline __attribute__((always_inline))

static volatile unsigned int sink;

INLINED unsigned int inner(unsigned int value)
{
	if (__builtin_expect(value % 4 == 0, 0))
		sink = value / (sink | 1); /* the rare line */
	return value * 2654435761U >> 7;
}

INLINED unsigned int middle(unsigned int value)
{
	const unsigned int first = inner(value); /* the first call */

	return first + inner(first ^ sink);
}

static __attribute__((noinline)) void outer(void)
{
	for (unsigned int i = 0; i < 20000000; i++)
		sink += middle(i); /* the outer call */
}

int main(void)
{
	outer();
	return sink == 1;
}
