/*
 * Loss, with its cause, its CPU and its time. The kernel reports a loss only once there is room
 * again and another record to write, which may be much later, and some loss it never reports. So
 * the counters are asked at each tick and whenever a ring is found full, and the recording's LOST
 * records are our own.
 */
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/sample/recorder.h"

/* For a record that is longer than any so far, and the LOST record that goes before it. */
#define MARGIN_BYTES KIB
/* Reading a counter interrupts its CPU. With more than this, the rings take turns. */
#define COUNTERS_PER_TICK 128

static bool is_full(const struct track_ring *ring, size_t room)
{
	return room < ring->record_bytes + MARGIN_BYTES;
}

static void note_needed_room(struct track *track, const struct track_ring *ring, uint64_t lost)
{
	/* Among messages, the rare dump says nothing of the rest. */
	const uint64_t each = ring->messages ? ring->head / ring->messages : ring->record_bytes;
	const uint64_t bytes = ring->ring.size + lost * each;

	track->needed_pages = MAX(track->needed_pages, 1);
	while (track->needed_pages * (uint64_t)getpagesize() < bytes)
		track->needed_pages *= 2;
}

void loss_add(struct recorder *recorder, struct track *track, struct loss_span_record span,
	      bool is_its_own)
{
	const struct lost_record lost = {{.type = RECORD_LOST}, span.id, span.count};
	struct bytes *out = &recorder->losses;

	span.header.type = RECORD_LOSS_SPAN;
	track->account.total_lost += span.count;
	trailer_end_record(out, bytes_begin_record(out, &lost.header, sizeof(lost)),
			   &track->event->attr.is,
			   &(struct sample){.id = span.id, .time = span.time, .cpu = span.cpu});
	if (is_its_own)
		extension_add(out, recorder->options->encoding, &span.header, sizeof(span));
}

static void tell(struct recorder *recorder, struct track_ring *ring, struct track *track,
		 struct loss_span_record span, bool is_its_own)
{
	span.cpu = (uint32_t)ring->ring.cpu;
	/* It may have filled again since it was drained. */
	span.cause = ring->cause == LOSS_KERNEL && is_full(ring, ring_room(&ring->ring))
			     ? LOSS_BUFFER
			     : ring->cause;
	span.since = span.cause == LOSS_KERNEL ? span.since : ring->last_ns;
	span.time = MAX(span.time, span.since);
	ring->told += span.count;
	recorder->tasks.has_gap |= track == recorder_side_band(recorder);
	if (span.cause == LOSS_BUFFER)
		note_needed_room(track, ring, span.count);
	loss_add(recorder, track, span, is_its_own);
}

/* Tells up to `when.count` of what the ring's counters have lost, by event. */
static void ask_counters(struct recorder *recorder, struct track_ring *ring,
			 struct loss_span_record when)
{
	scoped(memory) struct loss_span_record *spans = NULL;
	struct reading reading;

	vec_each(feed, &ring->feeds) {
		if (!when.count || !counter_read(feed->counters, feed->counter, &reading) ||
		    reading.lost <= feed->lost)
			continue;
		spans = spans ?: xcalloc(recorder->tracks.count, sizeof(*spans));

		struct loss_span_record *span = &spans[feed->track - recorder->tracks.items];
		const uint64_t lost = MIN(reading.lost - feed->lost, when.count);

		span->id = feed->is_listed ? feed->counter->id
			   : ring->owner   ? ring->feeds.items->counter->id
					   : event_first_id(feed->track->event);
		span->since = when.since;
		span->time = when.time;
		span->count += lost;
		feed->lost += lost;
		when.count -= lost;
	}
	for (size_t i = 0; spans && i < recorder->tracks.count; i++)
		if (spans[i].count)
			tell(recorder, ring, &recorder->tracks.items[i], spans[i], true);
}

static enum loss_cause cause_of_overflow(const struct recorder *recorder)
{
	return recorder->output_was_full ? LOSS_OUTPUT : LOSS_BUFFER;
}

void loss_announced(struct recorder *recorder, struct track_ring *ring, uint64_t count,
		    uint64_t time)
{
	struct loss_span_record span = {.since = ring->last_ns, .time = time};

	/* A short record may find room after a long one didn't, before the ring is drained. */
	if (ring->was_full && ring->cause == LOSS_KERNEL)
		ring->cause = cause_of_overflow(recorder);
	ring->announced += count;
	span.count = excess(ring->announced, ring->told);
	ask_counters(recorder, ring, span);
	/* Before Linux 6.0 a counter doesn't know what it lost. */
	span.count = excess(ring->announced, ring->told);
	if (span.count && ring->feeds.count) {
		span.id = ring->feeds.items->counter->id;
		tell(recorder, ring, ring->feeds.items->track, span, ring->owner);
	}
	ring->cause = LOSS_KERNEL;
}

static void collect(struct recorder *recorder, struct track_ring *ring)
{
	const struct track *side_band = recorder_side_band(recorder);
	const uint64_t now = clock_ns(recorder->options->clock);
	/* With the side band's own records missing, the end of the command is in doubt. */
	const uint64_t end_ns = ring->owner == side_band || side_band->account.total_lost
					? UINT64_MAX
					: family_end_ns(&recorder->family);

	if (!ring->feeds.count ||
	    !(ring->feeds.items->track->event->attr.is.read_format & FORMAT_LOST))
		return;
	ask_counters(recorder, ring,
		     (struct loss_span_record){.since = ring->asked_ns,
					       .time = MIN(now, end_ns),
					       .count = UINT64_MAX});
	ring->asked_ns = now;
	ring->cause = LOSS_KERNEL;
}

void loss_begin(struct recorder *recorder)
{
	const uint64_t now = clock_ns(recorder->options->clock);

	vec_each(ring, &recorder->rings)
		ring->asked_ns = ring->last_ns = now;
}

void loss_before_taking(struct track_ring *ring, size_t least_room)
{
	ring->was_full = is_full(ring, least_room);
}

void loss_after_taking(struct recorder *recorder, struct track_ring *ring, size_t least_room)
{
	ring->was_full = false;
	if (!is_full(ring, least_room))
		return;
	ring->cause = cause_of_overflow(recorder);
	collect(recorder, ring);
}

void loss_end_round(struct recorder *recorder, enum drain kind)
{
	size_t budget = kind == DRAIN_LAST ? SIZE_MAX : kind == DRAIN_TICK ? COUNTERS_PER_TICK : 0;

	for (size_t i = 0; budget && i < recorder->rings.count; i++) {
		struct track_ring *ring =
			&recorder->rings.items[recorder->next_asked++ % recorder->rings.count];

		/* Thousands of threads take longer to ask than a tick can spare. */
		if (ring->feeds.count <= COUNTERS_PER_TICK || kind == DRAIN_LAST)
			collect(recorder, ring);
		budget = excess(budget, ring->feeds.count);
	}
	recorder->batch.failed |= recorder->losses.failed;
	bytes_add(&recorder->batch, recorder->losses.data, recorder->losses.size);
	recorder->losses.size = 0;
}
