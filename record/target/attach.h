/*
 * Attaches to running threads, so that one born meanwhile is neither missed nor counted twice.
 * Such a thread inherits whatever its parent had at that moment: all of our events, none, or some.
 */
#pragma once

#include "record/target/target.h"

struct attacher {
	/* Opens inherited events on a thread. One that has gone is no error. */
	struct sift_error *(*open)(void *context, pid_t tid);
	/* Closes them, which takes them from every task that inherited them too. */
	void (*close)(void *context, pid_t tid);
	void *context;
};

MUST_USE struct sift_error *attach_to_threads(const struct target *target,
					      const struct attacher *attacher);
