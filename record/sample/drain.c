/* One round: from the rings, through the ledger and the user-space filter, to the spool. */
#include "base/clock.h"
#include "record/sample/recorder.h"

/* A reader lets records go only when the round after theirs has ended too. */
#define ROUNDS_TO_RELEASE 2

static struct track *track_of(const struct recorder *recorder, const struct track_ring *ring,
			      const struct record_header *header)
{
	if (ring->owner)
		return ring->owner;

	const struct event *event = meta_event_of(recorder->meta, header, false);

	return &recorder->tracks.items[event ? event->index : 0];
}

static void note_other(struct recorder *recorder, struct track_ring *ring, struct track *track,
		       const struct record_header *header)
{
	struct sample trailer;

	switch (header->type) {
	case RECORD_LOST:
		ring->lost += record_as(lost, header)->count;
		track->account.ring_lost += record_as(lost, header)->count;
		break;
	case RECORD_LOST_SAMPLES:
		track->account.hardware_lost += record_as(lost_samples, header)->count;
		break;
	case RECORD_THROTTLE:
		track->account.throttles++;
		break;
	case RECORD_MMAP2:
		objects_note_map(&recorder->objects, record_as(mmap2, header));
		break;
	default:
		if (!recorder->follows_tasks)
			break;
		trailer_decode(&trailer, &track->event->attr.is, header);
		tasks_note(&recorder->tasks, header, trailer.time);
	}
}

static void note_time(struct recorder *recorder, const struct track_ring *ring, size_t at)
{
	const struct record_header *header =
		(const struct record_header *)(recorder->batch.data + at);
	struct sample sample = {};

	if (!sample_decode(&sample, &track_of(recorder, ring, header)->event->attr.is, header) ||
	    sample.time == NO_TIME)
		return;
	recorder->first_sample_ns = MIN(recorder->first_sample_ns ?: sample.time, sample.time);
	recorder->last_sample_ns = MAX(recorder->last_sample_ns, sample.time);
}

void recorder_take_in(struct recorder *recorder, struct track_ring *ring, size_t start)
{
	struct bytes *batch = &recorder->batch;
	size_t kept = start, first_sample = SIZE_MAX, last_sample = 0;

	for (size_t at = start, size; at < batch->size; at += size) {
		const struct record_header *header =
			(const struct record_header *)(batch->data + at);
		struct track *track = track_of(recorder, ring, header);

		size = header->size;
		if (unlikely(header->type != RECORD_SAMPLE))
			note_other(recorder, ring, track, header);
		else if (track->sieve.engine != DESC_ENGINE_USER ||
			 sieve_keeps(&track->sieve, track->event, header, (uint32_t)ring->ring.cpu,
				     &recorder->tasks))
			track->account.kept++;
		else
			continue;
		if (header->type == RECORD_SAMPLE) {
			first_sample = MIN(first_sample, kept);
			last_sample = kept;
		}
		if (kept != at)
			memmove(batch->data + kept, header, size);
		kept += size;
	}
	batch->size = kept;
	if (first_sample != SIZE_MAX) {
		note_time(recorder, ring, first_sample);
		note_time(recorder, ring, last_sample);
	}
}

static void drain_rings(struct recorder *recorder, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		struct track_ring *ring = &recorder->rings.items[i];
		size_t start = recorder->batch.size;

		ring_read(&ring->ring, ring->head, &recorder->batch);
		recorder_take_in(recorder, ring, start);
	}
}

static void report_drops(struct recorder *recorder)
{
	vec_each(track, &recorder->tracks) {
		if (!track->sieve.engine || track->account.desc_flags & DESC_FILTERED_UNKNOWN)
			continue;
		sieve_collect(&track->sieve, &recorder->counters, track->event->index);
		sieve_report(&track->sieve,
			     (struct filtered_record){.id = event_first_id(track->event),
						      .time = clock_ns(recorder->options->clock)},
			     recorder->options->encoding, &track->account, &recorder->batch);
	}
}

void recorder_drain(struct recorder *recorder, bool tick)
{
	const struct record_header round = {RECORD_FINISHED_ROUND, 0, sizeof(round)};
	size_t side_band_rings = recorder->target.cpus.count;

	/* The side band's heads are read last, so that it holds all that led up to the samples. */
	for (size_t i = recorder->rings.count; i--;)
		recorder->rings.items[i].head = ring_head(&recorder->rings.items[i].ring);
	drain_rings(recorder, 0, side_band_rings);
	if (recorder->follows_tasks)
		tasks_settle(&recorder->tasks);
	drain_rings(recorder, side_band_rings, recorder->rings.count);
	if (tick)
		report_drops(recorder);
	if (recorder->batch.size)
		recorder->rounds_owed = ROUNDS_TO_RELEASE;
	if (!recorder->rounds_owed)
		return;
	recorder->rounds_owed--;
	bytes_add(&recorder->batch, &round, sizeof(round));
	spool_submit(&recorder->spool, &recorder->batch);
}
