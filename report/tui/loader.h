/*
 * Reads recordings on a thread of its own, and delivers pictures of what it has so far, ever more
 * rarely, and then of the whole.
 */
#pragma once

#include <stdatomic.h>

#include "report/tui/mailbox.h"

struct loader {
	struct mailbox *mailbox;
	struct replay_options options;
	struct consumer consumer;
	struct replay replay;
	struct profile growing;
	struct picture *whole; /* it has the sites of all the others, so it goes last */
	uint64_t started_ns, due_ns;
	pthread_t thread;
	bool is_running;
	atomic_bool is_called_off;
};

/* Reads the headers. A time quantum of 0 is chosen to fit. The loader must not be moved. */
MUST_USE struct sift_error *loader_open(struct loader *loader, const struct workshop *workshop,
					const struct replay_options *options,
					struct profile_plan plan, struct mailbox *mailbox);
/* Of what has been read. Others may call it only before the start. */
struct picture *loader_picture(struct loader *loader);
MUST_USE struct sift_error *loader_start(struct loader *loader);
/* False if the thread doesn't end soon, as it waits for input. Then nothing may be destroyed. */
MUST_USE bool loader_stop(struct loader *loader);
/* After all its pictures have been freed. */
void loader_destroy(struct loader *loader);
