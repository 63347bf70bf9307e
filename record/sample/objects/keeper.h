/* Copies files on a thread of its own, so that the rings are drained meanwhile. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/vec.h"
#include "format/identity.h"
#include "format/object_cache.h"

/* The keeper takes over its descriptor and its string. */
struct chore {
	enum {
		CHORE_CACHE,
		CHORE_SAVE,	/* among the objects of `recording` */
		CHORE_SHARE,	/* `recording` gets all that `shared` has */
		CHORE_ANNOUNCE, /* that `recording` has all its objects */
	} kind;
	struct original original;
	struct saved_name name;
	char *recording;
	const char *shared;
	void (*announce)(void *context, const char *recording);
	void *context;
};

struct keeper {
	struct object_cache cache;
	struct sift_error *error; /* the first, in saving */
	int priority;
	pthread_t thread;
	bool may_start, is_running;

	pthread_mutex_t lock; /* over all that follows */
	pthread_cond_t wake;
	VEC(struct chore) chores;
	size_t next;
	bool is_closing;
};

void keeper_open(struct keeper *keeper);
/* Chores are done in order, but for those of the cache, and none before keeper_start(). */
void keeper_add(struct keeper *keeper, const struct chore *chore);
void keeper_start(struct keeper *keeper);
/* Waits until all are done. */
MUST_USE struct sift_error *keeper_finish(struct keeper *keeper);
void keeper_destroy(struct keeper *keeper);
