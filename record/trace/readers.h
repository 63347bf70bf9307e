/* Who reads our output? Tracing them would make each line the cause of another. */
#pragma once

#include "base/vec.h"

/* Appends the processes at the far end of a pipe or pseudo-terminal, and in turn those that read
 * them. */
void readers_find(int fd, u32_vec *pids);
