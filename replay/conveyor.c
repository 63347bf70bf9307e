#include "replay/conveyor.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "replay/sequencer.h"
#include "replay/trials.h"

/* No recording has this many samples, and no run this many inputs besides. */
#define SAMPLE_NUMBER_BITS 44

static void work(struct job *job, uint32_t worker)
{
	struct batch *batch = (struct batch *)job;
	struct replay *replay = batch->conveyor->replay;

	if (unlikely(batch->conveyor->filter))
		trials_judge(batch, replay_worker(replay, worker), batch->conveyor->filter);
	if (replay->consumer->work)
		replay->consumer->work(replay->consumer->context, replay_worker(replay, worker),
				       batch);
}

struct batch *conveyor_open_batch(struct conveyor *conveyor)
{
	if (conveyor->open)
		return conveyor->open;
	if (!conveyor->batches) {
		conveyor->size = replay_slots(conveyor->replay);
		conveyor->batches = xcalloc(conveyor->size, sizeof(*conveyor->batches));
	}

	uint32_t slot = (uint32_t)(conveyor->sent % conveyor->size);
	struct batch *batch = conveyor->open = &conveyor->batches[slot];

	batch->job.run = work;
	batch->conveyor = conveyor;
	batch->recording = conveyor->recording;
	batch->slot = slot;
	batch->first_number = ((uint64_t)conveyor->recording->index << SAMPLE_NUMBER_BITS) +
			      conveyor->next_number;
	return batch;
}

static void join_oldest(struct conveyor *conveyor)
{
	const struct consumer *consumer = conveyor->replay->consumer;
	struct batch *batch = &conveyor->batches[conveyor->joined++ % conveyor->size];

	crew_wait(conveyor->replay->workshop.crew, &batch->job);
	vec_each(trial, &batch->trials)
		sequencer_take_verdict(conveyor->sequencer, trial);
	if (consumer->join)
		consumer->join(consumer->context, batch);
	vec_each(scene, &batch->scenes)
		scene_destroy(scene);
	vec_each(chunk, &batch->chunks)
		chunk_release(*chunk);
	vec_each(header, &batch->made_up)
		free(*header);
	batch->samples.count = batch->scenes.count = batch->chunks.count = batch->made_up.count = 0;
	batch->trials.count = batch->spans.count = batch->bytes = 0;
}

static struct batch *close_batch(struct conveyor *conveyor)
{
	conveyor->next_number += conveyor->open->samples.count;
	conveyor->open->closed_ns =
		conveyor->replay->options->rolling.written_ns ?: clock_ns(CLOCK_MONOTONIC);
	conveyor->sent++;
	return take(conveyor->open);
}

void conveyor_send(struct conveyor *conveyor)
{
	struct crew *crew = conveyor->replay->workshop.crew;

	crew_submit(crew, &close_batch(conveyor)->job);
	while (conveyor->joined < conveyor->sent &&
	       (conveyor->sent - conveyor->joined == conveyor->size ||
		crew_has_done(crew, &conveyor->batches[conveyor->joined % conveyor->size].job)))
		join_oldest(conveyor);
}

void conveyor_drain(struct conveyor *conveyor)
{
	/* No thread is woken for an only batch, so a small recording starts none. */
	if (conveyor->open && conveyor->joined < conveyor->sent)
		conveyor_send(conveyor);
	else if (conveyor->open)
		work(&close_batch(conveyor)->job, crew_caller(conveyor->replay->workshop.crew));
	while (conveyor->joined < conveyor->sent)
		join_oldest(conveyor);
}

void conveyor_destroy(struct conveyor *conveyor)
{
	for (uint32_t i = 0; conveyor->batches && i < conveyor->size; i++) {
		struct batch *batch = &conveyor->batches[i];

		vec_free(&batch->samples);
		vec_free(&batch->spans);
		vec_free(&batch->trials);
		vec_free(&batch->scenes);
		vec_free(&batch->chunks);
		vec_free(&batch->made_up);
	}
	free(take(conveyor->batches));
}
