#include "report/tui/loader.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/thread.h"
#include "replay/sequencer.h"
#include "report/profile/call_tree.h"

#define FIRST_PICTURE_NS (60 * NS_PER_MS)
#define LONGEST_WAIT_NS NS_PER_S
/* The reading goes on for so many times as long as a picture took. */
#define READING_PER_PICTURE 6
#define STOPPING_NS (300 * NS_PER_MS)

#define MOST_SLICES 200

static void add_batch(void *context, struct worker *worker, const struct batch *batch)
{
	profile_add(&((struct loader *)context)->growing, worker, batch);
}

static void free_partial(struct picture *picture)
{
	picture_destroy(picture);
	free(picture);
}

static void leave_to_loader(struct picture *picture)
{
	(void)picture;
}

struct picture *loader_picture(struct loader *loader)
{
	const struct replay *replay = &loader->replay;
	struct picture *picture = xnew(struct picture);
	scoped(gaps) struct gaps gaps = {};

	*picture =
		(struct picture){.binaries = replay->workshop.binaries,
				 .recordings = replay_recordings(replay),
				 .stage = PICTURE_PARTIAL,
				 .read_share = replay->total_bytes ? share_of(replay->done_bytes,
									      replay->total_bytes)
								   : NAN,
				 .release = free_partial};
	profile_copy(&picture->profile, &loader->growing);
	profile_finish(&picture->profile, picture->recordings, &gaps);
	return picture;
}

static bool on_pause(void *context, struct sequencer *sequencer)
{
	struct loader *loader = context;

	if (loader->is_called_off || clock_ns(CLOCK_MONOTONIC) < loader->due_ns)
		return !loader->is_called_off;
	sequencer_drain(sequencer);

	const uint64_t begun_ns = clock_ns(CLOCK_MONOTONIC);

	mailbox_deliver(loader->mailbox, loader_picture(loader));

	const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	loader->due_ns = now_ns + MAX(MIN(now_ns - loader->started_ns, LONGEST_WAIT_NS),
				      READING_PER_PICTURE * (now_ns - begun_ns));
	return true;
}

/* The least of 1, 2, 5, 10... ms that cuts the timeline into few enough slices. */
static uint64_t fitting_quantum_ns(struct recordings recordings)
{
	const struct time_range whole = recordings_span(recordings);
	uint64_t span_ns = whole.last - whole.first;

	vec_each(recording, &recordings) {
		const struct sample_times times = meta_sample_times((*recording)->meta);

		span_ns = MAX(span_ns, excess(times.last, times.first));
	}
	for (uint64_t power_ns = NS_PER_MS; span_ns; power_ns *= 10) {
		static const uint64_t steps[] = {1, 2, 5};

		array_each(step, steps)
			if (span_ns / MOST_SLICES <= power_ns * *step)
				return power_ns * *step;
	}
	return DEFAULT_QUANTUM_NS;
}

struct sift_error *loader_open(struct loader *loader, const struct workshop *workshop,
			       const struct replay_options *options, struct profile_plan plan,
			       struct mailbox *mailbox)
{
	*loader = (struct loader){.mailbox = mailbox,
				  .options = *options,
				  .consumer = {.context = loader,
					       .pause = on_pause,
					       .work = add_batch,
					       .needs_symbols = true,
					       .needs_lines = plan.grain == GRAIN_LINE,
					       .only_adds = true},
				  .due_ns = UINT64_MAX};
	TRY(replay_open(&loader->replay, workshop, &loader->options, &loader->consumer));
	plan = picture_plan(plan, options);
	plan.is_on_timeline = true;
	plan.time_quantum_ns =
		plan.time_quantum_ns ?: fitting_quantum_ns(replay_recordings(&loader->replay));
	profile_open(&loader->growing, &plan, binaries_names(workshop->binaries), workshop->crew);
	return NULL;
}

static void *load(void *argument)
{
	struct loader *loader = argument;
	struct sift_error *error = replay_run(&loader->replay);

	if (!error) {
		loader->whole = xnew(struct picture);
		*loader->whole = (struct picture){loader->growing, .stage = PICTURE_WHOLE,
						  .release = leave_to_loader};
		loader->growing = (struct profile){};
		picture_finish(loader->whole, &loader->replay);
		loader->whole->stand_ins = call_tree_stand_ins(&loader->whole->profile);
		mailbox_deliver(loader->mailbox, loader->whole);
		error = replay_damage(&loader->replay);
	} else if (loader->is_called_off) {
		sift_error_free(take(error));
	}
	mailbox_close(loader->mailbox, error);
	return NULL;
}

struct sift_error *loader_start(struct loader *loader)
{
	loader->started_ns = clock_ns(CLOCK_MONOTONIC);
	loader->due_ns = loader->started_ns + FIRST_PICTURE_NS;

	const int errnum = pthread_create(&loader->thread, NULL, load, loader);

	loader->is_running = !errnum;
	return errnum ? error_os(errnum, "can't start the reading thread") : NULL;
}

bool loader_stop(struct loader *loader)
{
	loader->is_called_off = true;
	loader->is_running = loader->is_running && !thread_join_within(loader->thread, STOPPING_NS);
	return !loader->is_running;
}

void loader_destroy(struct loader *loader)
{
	if (loader->whole)
		free_partial(loader->whole);
	profile_destroy(&loader->growing);
	replay_destroy(&loader->replay);
}
