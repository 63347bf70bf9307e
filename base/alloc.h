/*
 * Allocation for the commands, which have nothing better to do without memory than to say so and
 * exit. format/ is a library and never uses these: it returns error_no_memory().
 */
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "base/macros.h"

#define ALLOCATOR MUST_USE __attribute__((returns_nonnull))

#define OUT_OF_MEMORY_MESSAGE                                                                      \
	"perfsift: out of memory. Raise the limit (ulimit -v), select less of the recording, or "  \
	"give --jobs 1.\n"

/* Ends with quick_exit(). */
__attribute__((noreturn)) void out_of_memory(void);

/*
 * After calls into a library that reports no memory as it does a missing part, which would then be
 * left out in silence. errno must have been cleared before them.
 */
void check_memory(void);

/* Large tables are visited at random, and on small pages that costs mostly TLB misses and faults.
 */
static inline void *prefer_huge_pages(void *memory, size_t size)
{
	const size_t huge_bytes = 2 * MIB, into_page = (uintptr_t)memory % (4 * KIB);

	if (memory && size >= huge_bytes)
		madvise((uint8_t *)memory - into_page, size + into_page, MADV_HUGEPAGE);
	return memory;
}

ALLOCATOR void *xcalloc(size_t count, size_t size);
ALLOCATOR void *xreallocarray(void *memory, size_t count, size_t size);
ALLOCATOR char *xstrdup(const char *text);
ALLOCATOR char *xstrndup(const char *text, size_t length);
ALLOCATOR PRINTF(1, 2) char *xformat(const char *format, ...);

ALLOCATOR PRINTF(1, 0) char *xvformat(const char *format, va_list arguments);

/* In a function like printf: its text, to be freed. */
#define xformat_arguments(format)                                                                  \
	({                                                                                         \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		char *text_ = xvformat(format, arguments_);                                        \
		va_end(arguments_);                                                                \
		text_;                                                                             \
	})

#define xnew(type) ((type *)xcalloc(1, sizeof(type)))

/* Many small zeroed objects that never move and are freed together. */
struct arena {
	struct arena_block *blocks;
	uint8_t *next;
	size_t left, block_bytes;
};

ALLOCATOR void *arena_alloc(struct arena *arena, size_t size);
ALLOCATOR char *arena_strndup(struct arena *arena, const char *text, size_t length);
void arena_destroy(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
