/* One round: from the rings, through the ledger and the user-space filter, to the spool. */
#include "base/clock.h"
#include "format/spare_chain.h"
#include "record/sample/recorder.h"
#include "record/sample/sample_start.h"

/* A reader lets records go only when the round after theirs has ended too. */
#define ROUNDS_TO_RELEASE 2

void recorder_note_comm(struct recorder *recorder, const char *comm)
{
	vec_each(track, &recorder->tracks)
		findings_try_early(&track->sieve.findings, &track->sieve.filter, comm);
}

/* These say whether the record goes into the recording. */

static bool take_other(struct recorder *recorder, struct track_ring *ring,
		       const struct track *track, const struct record_header *header)
{
	struct sample trailer;

	if (!record_is_from_kernel(header->type))
		return true;
	trailer_decode(&trailer, &track->event->attr.is, header);
	if (header->type == RECORD_LOST) {
		loss_announced(recorder, ring, record_as(lost, header)->count, trailer.time);
		return false;
	}
	/* One that we made up only tells a reader when the process began. */
	if (header->type == RECORD_FORK && !trailer.time)
		return true;
	if (header->type == RECORD_COMM)
		recorder_note_comm(recorder, record_as(comm, header)->comm);
	objects_note(&recorder->objects, header, trailer.time);
	jvms_note(recorder, header);
	tasks_note(&recorder->tasks, header, trailer.time);
	family_note(&recorder->family, header, trailer.time);
	ring->last_ns = MAX(ring->last_ns, trailer.time);
	return true;
}

/* The only samples in the side band's rings are those of calls that change a task's owner. */
static bool take_call(struct recorder *recorder, const struct record_header *header)
{
	struct sample sample = {};

	if (sample_decode(&sample, &vec_last(&recorder->surroundings.specs).attr.is, header))
		tasks_note_call(&recorder->tasks, &sample);
	return false;
}

/*
 * Some kernels, 6.12 among them, prepare one sample for all the counters of a software event, so
 * each has the id of the first. The ring tells whose it is.
 */
static void mend_id(const struct recorder *recorder, const struct track_ring *ring,
		    struct sample_start_record *sample)
{
	if (ring->owner && meta_event_by_id(recorder->meta, sample->id) != ring->owner->event)
		sample->id = ring->feeds.items->counter->id;
}

static inline bool take_sample(struct recorder *recorder, struct track_ring *ring,
			       struct track *track, struct record_header *header)
{
	const uint64_t time = ring->last_ns = record_as(sample_start, header)->time;
	const struct perf_event_attr *attr = &recorder_spec_of(recorder, track)->attr.is;

	if (unlikely(track == recorder_side_band(recorder)))
		return take_call(recorder, header);
	if (unlikely(track->has_double))
		mend_id(recorder, ring, (struct sample_start_record *)header);
	if (track->sieve.engine == DESC_ENGINE_USER &&
	    !sieve_keeps(&track->sieve, attr, header, (uint32_t)ring->ring.cpu, &recorder->tasks))
		return false;
	if (unlikely(attr->sample_stack_user))
		spare_chain_stow(header, attr);
	recorder_note_kept(recorder, track, record_as(sample_start, header)->pid, time);
	return true;
}

void recorder_take_in(struct recorder *recorder, struct track_ring *ring, size_t start)
{
	struct bytes *batch = &recorder->batch;
	size_t kept = start;

	for (size_t at = start, size; at < batch->size; at += size) {
		struct record_header *header = (struct record_header *)(batch->data + at);
		struct track *track = recorder_track_of(recorder, ring, header);

		size = header->size;
		ring->record_bytes = MAX(ring->record_bytes, size);
		if (!(likely(header->type == RECORD_SAMPLE)
			      ? take_sample(recorder, ring, track, header)
			      : take_other(recorder, ring, track, header)))
			continue;
		if (kept != at)
			memmove(batch->data + kept, header, size);
		kept += size;
	}
	batch->size = kept;
}

static void drain_rings(struct recorder *recorder, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		struct track_ring *ring = &recorder->rings.items[i];
		const size_t start = recorder->batch.size;
		const size_t least_room =
			ring->has_stacks_to_unwind
				? unwinding_read_ring(recorder, ring)
				: ring_read(&ring->ring, ring->head, &recorder->batch);

		loss_before_taking(ring, least_room);
		recorder_take_in(recorder, ring, start);
		loss_after_taking(recorder, ring, least_room);
	}
}

static bool counts_drops(const struct track *track)
{
	return track->sieve.engine && !(track->account.desc_flags & DESC_FILTERED_UNKNOWN);
}

static void report_drops(struct recorder *recorder)
{
	vec_each(track, &recorder->tracks)
		if (counts_drops(track))
			sieve_report(&track->sieve,
				     (struct filtered_record){
					     .id = event_first_id(track->event),
					     .time = clock_ns(recorder->options->clock)},
				     recorder->options->encoding, &track->account,
				     &recorder->batch);
}

static void add_heartbeat(const struct synthesis *synthesis, uint64_t time)
{
	const struct thread_record read = {{.type = RECORD_READ}};
	const size_t start = bytes_begin_record(synthesis->out, &read.header, sizeof(read));

	trailer_end_record(
		synthesis->out, start, &synthesis->side_band->attr.is,
		&(struct sample){.id = event_first_id(synthesis->side_band), .time = time});
}

void recorder_drain(struct recorder *recorder, enum drain kind)
{
	const struct synthesis synthesis = recorder_synthesis(recorder);
	size_t side_band_rings = recorder_side_band(recorder)->cpus->count;

	modules_follow(&recorder->modules, &synthesis, recorder->options->clock);
	/* The counters, the drops and the heads are read close together, as a file may end here. */
	if (kind == DRAIN_LAST)
		measure_read(recorder);
	vec_each(track, &recorder->tracks)
		if (kind >= DRAIN_TICK && counts_drops(track))
			sieve_collect(&track->sieve, &recorder->counters, track->event->index);
	if (kind == DRAIN_TICK && recorder->options->has_heartbeat)
		add_heartbeat(&synthesis, clock_ns(recorder->options->clock));
	waits_gather(&recorder->waits, kind == DRAIN_LAST);
	/* The side band's heads are read last, so that it holds all that led up to the samples. */
	for (size_t i = recorder->rings.count; i--;)
		recorder->rings.items[i].head = ring_head(&recorder->rings.items[i].ring);
	drain_rings(recorder, 0, side_band_rings);
	objects_settle(&recorder->objects, &synthesis);
	tasks_settle(&recorder->tasks);
	family_settle(&recorder->family);
	drain_rings(recorder, side_band_rings, recorder->rings.count);
	waits_tell(&recorder->waits);
	recorder->output_was_full = false;
	loss_end_round(recorder, kind);
	if (kind >= DRAIN_TICK)
		report_drops(recorder);
	if (kind == DRAIN_TICK)
		family_glance(&recorder->family);
	/* The refinery reads the rounds too. */
	if (recorder->batch.size)
		recorder->rounds_owed = ROUNDS_TO_RELEASE * (recorder->refinery ? 2 : 1);
	if (recorder->rounds_owed) {
		recorder->rounds_owed--;
		output_end_round(recorder);
	}
	output_pass_on(recorder, false);
}
