#include "report/tui/live.h"

#include <malloc.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/lock.h"
#include "format/destination.h"

/* So much growth, in the measure of binaries_bulk(), is never worth loading all again. */
#define TOLERATED_BULK 20000

/* A workshop, for as long as a picture has its names. */
struct generation {
	struct workshop workshop;
	size_t first_bulk; /* after its first picture */
	atomic_uint references;
};

struct live_picture {
	struct picture picture;
	struct generation *generation;
	struct replay_options options;
	struct consumer consumer;
	struct replay replay;
};

static void generation_release(struct generation *generation)
{
	if (!generation || --generation->references)
		return;
	workshop_destroy(&generation->workshop);
	free(generation);
	malloc_trim(0);
}

static struct generation *current_generation(struct live *live)
{
	struct generation *generation = live->generation;
	struct binaries *binaries = generation ? generation->workshop.binaries : NULL;

	if (binaries && (binaries_bulk(binaries) > 2 * generation->first_bulk + TOLERATED_BULK ||
			 binaries_find_overwritten(binaries)))
		generation_release(take(generation));
	if (!generation) {
		generation = xnew(struct generation);
		generation->references = 1;
		workshop_open(&generation->workshop, &live->options);
	}
	generation->references++;
	return live->generation = generation;
}

static void free_picture(struct picture *picture)
{
	struct live_picture *whole = (struct live_picture *)picture;

	picture_destroy(picture);
	replay_destroy(&whole->replay);
	generation_release(whole->generation);
	close(picture->fd);
	free(whole);
}

static struct sift_error *make_picture(struct live *live, struct rolling_input input)
{
	struct live_picture *whole = xnew(struct live_picture);
	struct picture *picture = &whole->picture;
	struct generation *generation = current_generation(live);
	const struct workshop *workshop = &generation->workshop;

	*whole = (struct live_picture){
		{.stage = PICTURE_LIVE, .fd = input.fd, .release = free_picture},
		generation,
		live->options,
		{.context = &picture->profile,
		 .work = profile_work,
		 .needs_lines = live->plan.grain == GRAIN_LINE,
		 .only_adds = true}};
	whole->options.rolling = input;
	profile_open(&picture->profile, &live->plan, binaries_names(workshop->binaries),
		     workshop->crew);

	struct sift_error *error =
		replay_open(&whole->replay, workshop, &whole->options, &whole->consumer)
			?: replay_run(&whole->replay);

	if (error) {
		free_picture(picture);
		return error;
	}
	picture_finish(picture, &whole->replay);
	generation->first_bulk = generation->first_bulk ?: binaries_bulk(workshop->binaries);
	/* If that happened just now, the names may be wrong. The next picture will do. */
	if (binaries_find_overwritten(workshop->binaries))
		free_picture(picture);
	else
		mailbox_deliver(live->mailbox, picture);
	return NULL;
}

/* None at the end. */
static struct rolling_input await_input(struct live *live)
{
	hold(&live->lock);
	while (!live->waiting.written_ns && !live->has_ended)
		pthread_cond_wait(&live->changed, &live->lock);

	const struct rolling_input input = live->waiting;

	live->waiting = (struct rolling_input){};
	return input;
}

static void *make_pictures(void *argument)
{
	struct live *live = argument;
	struct sift_error *error = NULL;

	for (struct rolling_input input; !error && (input = await_input(live)).written_ns;)
		error = make_picture(live, input);
	hold(&live->lock);
	mailbox_close(live->mailbox, error ?: take(live->error));
	return NULL;
}

struct sift_error *live_start(struct live *live, const struct replay_options *options,
			      const struct profile_plan *plan, struct mailbox *mailbox)
{
	*live = (struct live){mailbox, *options, *plan, .lock = PTHREAD_MUTEX_INITIALIZER,
			      .changed = PTHREAD_COND_INITIALIZER};

	const int errnum = pthread_create(&live->thread, NULL, make_pictures, live);

	live->is_running = !errnum;
	return errnum ? error_os(errnum, "can't start the reading thread") : NULL;
}

void live_add(void *context, int fd)
{
	struct live *live = context;

	hold(&live->lock);
	if (live->waiting.written_ns)
		close(live->waiting.fd);
	live->waiting = (struct rolling_input){fd, clock_ns(CLOCK_MONOTONIC)};
	pthread_cond_signal(&live->changed);
}

void live_end(struct live *live, struct sift_error *error)
{
	hold(&live->lock);
	live->has_ended = true;
	live->error = error;
	pthread_cond_signal(&live->changed);
}

void live_destroy(struct live *live)
{
	if (live->is_running)
		pthread_join(live->thread, NULL);
	if (live->waiting.written_ns)
		close(live->waiting.fd);
	generation_release(live->generation);
	sift_error_free(live->error);
	*live = (struct live){};
}

struct sift_error *live_save(const struct picture *picture, const char *stem, char **path)
{
	scoped(destination) struct destination destination = {};

	*path = destination_timestamped(stem);
	if (!*path)
		return error_no_memory();
	TRY(destination_open(&destination, *path));

	const int errnum =
		lseek(picture->fd, 0, SEEK_SET) ? errno : copy_all(picture->fd, destination.fd);

	if (errnum)
		return error_os(errnum, "can't write to '%s'", *path);
	return destination_commit(&destination, false);
}
