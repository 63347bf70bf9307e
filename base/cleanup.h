/*
 * Scope guards. `scoped(thing) struct thing x = {};` calls thing_destroy(&x) when x goes out of
 * scope, so the main path of a function reads straight down and can return anywhere.
 */
#pragma once

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* "unused", as some guards are there only to be cleaned up. */
#define scoped(kind) __attribute__((cleanup(kind##_destroy), unused))

/* The guard for any pointer from malloc: `slot` is the address of that pointer. */
static inline void memory_destroy(void *slot)
{
	void *memory;

	__builtin_memcpy(&memory, slot, sizeof(memory));
	free(memory);
}

static inline void fd_destroy(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void file_destroy(FILE **file)
{
	if (*file)
		fclose(*file);
}

static inline void dir_destroy(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

/* Move a resource out of its guard. */
#define take(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken_ = (pointer);                                            \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
