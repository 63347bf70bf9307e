#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

#define FIRST_BLOCK_BYTES (32 * KIB)
#define LARGEST_BLOCK_BYTES (32 * MIB)

struct arena_block {
	struct arena_block *next;
	uint8_t data[];
};

void out_of_memory(void)
{
	fputs(OUT_OF_MEMORY_MESSAGE, stderr);
	quick_exit(1);
}

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/*
 * malloc() also leaves ENOMEM behind when it succeeds in a second arena. So that counts only where
 * the kernel refuses memory at all: otherwise it grants every size that a sound file can ask for.
 */
void check_memory(void)
{
	const int64_t never_overcommits = 2;

	if (errno == ENOMEM &&
	    (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ||
	     read_setting_number("/proc/sys/vm/overcommit_memory", 0) == never_overcommits))
		out_of_memory();
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return prefer_huge_pages(checked(calloc(count ?: 1, size ?: 1)), count * size);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return prefer_huge_pages(checked(reallocarray(memory, count ?: 1, size ?: 1)),
				 count * size);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvformat(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *xformat(const char *format, ...)
{
	return xformat_arguments(format);
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = align_up(size ?: 1, sizeof(uint64_t));
	if (size > arena->left) {
		size_t room = MAX(size, MIN(MAX(4 * arena->block_bytes, FIRST_BLOCK_BYTES),
					    LARGEST_BLOCK_BYTES));
		struct arena_block *block = xcalloc(1, sizeof(*block) + room);

		block->next = arena->blocks;
		*arena = (struct arena){block, block->data, room, room};
	}
	arena->next += size;
	arena->left -= size;
	return arena->next - size;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), text, length);
}

void arena_destroy(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
	*arena = (struct arena){};
}
