#include "record/sample/objects/keeper.h"

#include <sys/resource.h>

#include "base/lock.h"
#include "base/thread.h"

void keeper_open(struct keeper *keeper)
{
	*keeper = (struct keeper){.priority = getpriority(PRIO_PROCESS, 0),
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .wake = PTHREAD_COND_INITIALIZER};
}

static void chore_destroy(struct chore *chore)
{
	if (chore->kind == CHORE_CACHE || chore->kind == CHORE_SAVE)
		close(chore->original.fd);
	free(chore->recording);
}

static int save(const struct chore *chore)
{
	scoped(fd) int folder = saved_open(chore->recording, true);

	return folder < 0 ? errno : saved_put(folder, chore->name.text, &chore->original);
}

static void carry_out(struct keeper *keeper, const struct chore *chore)
{
	int errnum = 0;

	if (chore->kind == CHORE_CACHE)
		object_cache_put(&keeper->cache, chore->name.text, &chore->original);
	else if (chore->kind == CHORE_SAVE)
		errnum = save(chore);
	else if (chore->kind == CHORE_SHARE)
		errnum = saved_share(chore->shared, chore->recording);
	else
		chore->announce(chore->context, chore->recording);
	/* A file that changed under our hands is no failure: a report will tell of it. */
	if (errnum && errnum != ESTALE && !keeper->error)
		keeper->error = error_os(errnum, "can't save %s" SAVED_OBJECTS_SUFFIX "/%s",
					 chore->recording, chore->name.text);
}

/* What was built last is the likeliest to be built again, so of the copies for the cache it is
 * first. */
static void bring_newest_forward(struct keeper *keeper)
{
	struct chore *const first = &keeper->chores.items[keeper->next], *newest = first;

	for (struct chore *chore = first; chore < keeper->chores.items + keeper->chores.count;
	     chore++)
		if (first->kind == CHORE_CACHE && chore->kind == CHORE_CACHE &&
		    timespec_ns(chore->original.modified) > timespec_ns(newest->original.modified))
			newest = chore;

	const struct chore displaced = *first;

	*first = *newest;
	*newest = displaced;
}

static bool wait_for_chore(struct keeper *keeper, struct chore *chore)
{
	hold(&keeper->lock);
	while (keeper->next == keeper->chores.count) {
		keeper->next = keeper->chores.count = 0;
		if (keeper->is_closing)
			return false;
		pthread_cond_wait(&keeper->wake, &keeper->lock);
	}
	bring_newest_forward(keeper);
	*chore = keeper->chores.items[keeper->next++];
	return true;
}

static void do_chores(struct keeper *keeper)
{
	for (struct chore chore; wait_for_chore(keeper, &chore); chore_destroy(&chore))
		carry_out(keeper, &chore);
}

static void *run(void *argument)
{
	struct keeper *keeper = argument;

	/* It was started by the draining thread, whose priority it has no claim to. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), keeper->priority);
	do_chores(keeper);
	return NULL;
}

static void rouse(struct keeper *keeper)
{
	if (keeper->may_start && !keeper->is_running && keeper->chores.count)
		keeper->is_running = thread_start_helper(&keeper->thread, run, keeper) == 0;
	pthread_cond_signal(&keeper->wake);
}

void keeper_add(struct keeper *keeper, const struct chore *chore)
{
	hold(&keeper->lock);
	vec_push(&keeper->chores, *chore);
	rouse(keeper);
}

void keeper_start(struct keeper *keeper)
{
	hold(&keeper->lock);
	keeper->may_start = true;
	rouse(keeper);
}

struct sift_error *keeper_finish(struct keeper *keeper)
{
	pthread_mutex_lock(&keeper->lock);
	keeper->is_closing = true;
	pthread_mutex_unlock(&keeper->lock);
	pthread_cond_signal(&keeper->wake);
	if (keeper->is_running)
		pthread_join(keeper->thread, NULL);
	else if (keeper->may_start)
		do_chores(keeper);
	keeper->is_running = false;
	return take(keeper->error);
}

void keeper_destroy(struct keeper *keeper)
{
	sift_error_free(keeper_finish(keeper));
	vec_each(chore, &keeper->chores)
		chore_destroy(chore);
	vec_free(&keeper->chores);
	object_cache_destroy(&keeper->cache);
}
