/*
 * Ending a file and beginning the next takes a while: the output has to catch up, and /proc is read
 * anew. Meanwhile a *relief* thread empties the rings into their backlogs, so that they don't
 * overflow. The next drain finds the records there, as if the rings had been large enough.
 */
#pragma once

#include <pthread.h>

#include "base/macros.h"

struct recorder;

struct relief {
	struct recorder *recorder; /* NULL: it hasn't begun */
	pthread_t thread;
	int stop_fd;
	int priority; /* that the caller had */
};

/* Until its guard ends it, the caller must leave the rings alone. Without a thread they just wait.
 */
void relief_begin(struct relief *relief, struct recorder *recorder);
void relief_destroy(struct relief *relief);
