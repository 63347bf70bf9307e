/*
 * Wanders among a few functions, by the same way in every run, and at each turn touches a new page.
 * So with page-faults each address has one stack. It takes the number of pages.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define OWN_PAGES ((void *)0x200000000000)
#define PAGE_BYTES 65536
#define DEEPEST 6

/* A barrier after the last call keeps it from becoming a jump. */
#define FUNCTION(name)                                                                             \
	static __attribute__((noinline)) void name(int depth)                                      \
	{                                                                                          \
		wander(depth);                                                                     \
		__asm__ volatile("# " #name);                                                      \
	}

static struct {
	volatile char *next, *end;
	uint32_t random;
	void *(*volatile fill)(void *, int, size_t);
} way = {.random = 1, .fill = memset};

static void handle_request(int depth), handle_reply(int depth), parse(int depth), store(int depth);

static inline __attribute__((always_inline)) void scribble(void)
{
	*way.next = 1;
}

static inline __attribute__((always_inline)) void wander(int depth)
{
	static void (*const functions[])(int) = {handle_request, handle_reply, parse, store};

	for (int turn = 0; turn < 2 && way.next < way.end; turn++) {
		way.random = way.random * 1103515245 + 12345;

		const uint32_t choice = (way.random >> 16) % 7;

		if (choice < 4 && depth < DEEPEST) {
			functions[choice](depth + 1);
			continue;
		}
		if (choice == 4)
			way.fill((void *)way.next, 1, 1);
		else
			scribble();
		way.next += PAGE_BYTES;
	}
}

FUNCTION(handle_request)
FUNCTION(handle_reply)
FUNCTION(parse)
FUNCTION(store)

int main(int count, char **arguments)
{
	const size_t bytes = (count > 1 ? strtoul(arguments[1], NULL, 10) : 1) * PAGE_BYTES;

	if (mmap(OWN_PAGES, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == MAP_FAILED)
		return 1;
	madvise(OWN_PAGES, bytes, MADV_NOHUGEPAGE);
	way.next = OWN_PAGES;
	way.end = way.next + bytes;
	while (way.next < way.end)
		wander(0);
	return 0;
}
