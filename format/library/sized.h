/* Structs that start with their size, and may be shorter or longer than the library's own. */
#pragma once

#include <string.h>

#include "base/error.h"

/* Fills the caller's struct. What the library doesn't know of it becomes zero. */
static inline void sized_give(size_t *theirs, const size_t *ours, size_t our_size)
{
	size_t size = *theirs;

	if (size <= sizeof(size))
		return;
	memset(theirs, 0, size);
	memcpy(theirs, ours, MIN(size, our_size));
	*theirs = size;
}

/* Reads the caller's struct into a zeroed one. A newer field that is set can't be honoured. */
static inline struct sift_error *sized_take(size_t *ours, size_t our_size, const size_t *theirs)
{
	if (!theirs || *theirs <= sizeof(*theirs))
		return error_usage("a struct is missing, or its size is. Set .size = sizeof(it)");
	for (size_t i = our_size; i < *theirs; i++)
		if (((const uint8_t *)theirs)[i])
			return error_usage("a struct uses a field that this libperfsift lacks");
	memcpy(ours, theirs, MIN(*theirs, our_size));
	return NULL;
}

#define SIZED_GIVE(theirs, ours) sized_give((size_t *)(theirs), (size_t *)&(ours), sizeof(ours))
#define SIZED_TAKE(ours, theirs)                                                                   \
	sized_take((size_t *)&(ours), sizeof(ours), (const size_t *)(theirs))
