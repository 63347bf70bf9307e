/*
 * A crew is the threads that share a command's work. The thread that made it is worker 0, and does
 * its share whenever it would otherwise wait, so a crew of one has no thread at all. The others are
 * started only as jobs queue up. Nothing here fails: without threads, worker 0 does it all.
 */
#pragma once

#include "base/macros.h"

#define MAX_WORKERS 1024

struct crew;

/* Embed it in what the job is about. It belongs to the crew from crew_submit() to crew_wait(). */
struct job {
	void (*run)(struct job *job, uint32_t worker);
	struct job *next;
	enum {
		JOB_DONE,
		JOB_QUEUED,
		JOB_RUNNING
	} state;
	bool is_loop; /* of crew_each() */
};

/* NULL without memory. */
struct crew *crew_new(uint32_t workers);
uint32_t crew_size(const struct crew *crew);
/* All jobs must have been waited for. */
void crew_free(struct crew *crew);

/* Only the crew's own threads may call the rest, and one other at a time, which is worker 0. */

/* Which worker the calling thread is. */
uint32_t crew_caller(struct crew *crew);
/* Jobs start in the order of their submission. */
void crew_submit(struct crew *crew, struct job *job);
bool crew_has_done(struct crew *crew, const struct job *job);
/* Runs queued jobs meanwhile, so a job from crew_submit() must not call it. */
void crew_wait(struct crew *crew, const struct job *job);

/*
 * Calls `step` once for each index below `count`, on whichever workers are free, and returns when
 * all calls have. The caller runs nothing else meanwhile, so it may be a job, or hold a lock.
 * Any threads may call this one at once: in its own loop, each from outside is worker 0.
 */
typedef void crew_step(void *context, size_t index, uint32_t worker);
void crew_each(struct crew *crew, size_t count, crew_step *step, void *context);
