/* What both sides ask /proc about a process that runs now. */
#pragma once

#include <sys/types.h>

#include "base/macros.h"

/* It runs, and we may look into its root. */
bool process_is_reachable(pid_t pid);
/* How long ago it was forked. That may be too much by a clock tick. False if it is gone. */
MUST_USE bool process_age(pid_t pid, uint64_t *age_ns);
/* Does it still run the program that its parent runs, with the memory that the fork gave it? */
bool process_is_fork_of_parent(pid_t pid);
