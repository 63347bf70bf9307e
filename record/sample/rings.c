/*
 * Lays out the rings. Each event has its own on each CPU, so that a LOST record is about that event
 * alone, and a flood of one doesn't cost the samples of another.
 */
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "record/sample/configure.h"
#include "record/sample/recorder.h"

#define MAX_TRACKS_WITH_OWN_RINGS 8
#define SIDE_BAND_RING_BYTES (512 * KIB)
#define MAX_DEFAULT_BYTES (512 * MIB)
#define MIN_PAGES 4

static bool shares_rings(const struct recorder *recorder)
{
	return recorder->tracks.count - 1 > MAX_TRACKS_WITH_OWN_RINGS;
}

static bool has_rings(const struct recorder *recorder, const struct track *track)
{
	return !shares_rings(recorder) || track == recorder->tracks.items ||
	       track == recorder_side_band(recorder);
}

/* An ordinary user may lock so much for each CPU, and RLIMIT_MEMLOCK beyond that. */
static size_t lockable_bytes(void)
{
	size_t per_cpu =
		(size_t)read_setting_number("/proc/sys/kernel/perf_event_mlock_kb", 516) * KIB;
	struct rlimit limit = {};

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (!geteuid())
		return MAX_DEFAULT_BYTES;
	return MIN(MAX_DEFAULT_BYTES, per_cpu * (size_t)sysconf(_SC_NPROCESSORS_ONLN) +
					      MIN(limit.rlim_cur, MAX_DEFAULT_BYTES));
}

static size_t total_bytes(const struct recorder *recorder)
{
	size_t pages = 0;

	vec_each(track, &recorder->tracks)
		pages += has_rings(recorder, track) ? track->ring_pages + 1 : 0;
	return pages * recorder->target.cpus.count * (size_t)getpagesize();
}

/* Halves the largest ring whose size is ours to choose. */
static bool shrink(struct recorder *recorder)
{
	struct track *largest = recorder_side_band(recorder);

	vec_each(track, &recorder->tracks)
		if (!recorder->options->ring_pages && has_rings(recorder, track) &&
		    track->ring_pages > largest->ring_pages)
			largest = track;
	if (largest->ring_pages <= MIN_PAGES)
		return false;
	largest->ring_pages /= 2;
	return true;
}

static struct sift_error *open_track(struct recorder *recorder, struct track *track)
{
	const struct event_spec *spec =
		&recorder->options->events.items[track - recorder->tracks.items];
	bool is_own = !shares_rings(recorder) || track == recorder_side_band(recorder);

	track->account.desc_flags |= is_own ? DESC_OWN_RING : 0;
	track->first_ring = has_rings(recorder, track) ? (uint32_t)recorder->rings.count
						       : recorder->tracks.items->first_ring;
	vec_each(cpu, &recorder->target.cpus) {
		if (!has_rings(recorder, track))
			break;
		vec_push(&recorder->rings, (struct track_ring){.owner = is_own ? track : NULL});
		TRY(ring_open(&vec_last(&recorder->rings).ring, (int)*cpu, track->ring_pages,
			      &spec->attr.is));
	}
	return NULL;
}

static struct sift_error *open_all(struct recorder *recorder)
{
	vec_each(ring, &recorder->rings)
		ring_destroy(&ring->ring);
	recorder->rings.count = 0;
	TRY(open_track(recorder, recorder_side_band(recorder)));
	vec_each(track, &recorder->tracks)
		if (track != recorder_side_band(recorder))
			TRY(open_track(recorder, track));
	return NULL;
}

struct sift_error *recorder_open_rings(struct recorder *recorder)
{
	const u32_vec *cpus = &recorder->target.cpus;

	recorder->cpu_slots = xcalloc(vec_last(cpus) + 1, sizeof(*recorder->cpu_slots));
	for (uint32_t slot = 0; slot < cpus->count; slot++)
		recorder->cpu_slots[cpus->items[slot]] = slot;
	for (size_t i = 0; i < recorder->tracks.count; i++)
		recorder->tracks.items[i].ring_pages =
			recorder->options->ring_pages
				?: configure_ring_pages(
					   &recorder->options->events.items[i].attr.is);
	recorder_side_band(recorder)->ring_pages =
		MAX(recorder->options->ring_pages,
		    SIDE_BAND_RING_BYTES * (recorder->options->switch_events ? 8 : 1) /
			    (size_t)getpagesize());
	for (size_t limit = lockable_bytes(); total_bytes(recorder) > limit && shrink(recorder);)
		continue;
	/* The user's other recorders may hold part of the allowance. */
	for (;;) {
		scoped(error) struct sift_error *error = open_all(recorder);

		if (!error || (error->errnum != EPERM && error->errnum != ENOMEM) ||
		    !shrink(recorder))
			return take(error);
	}
}

struct track_ring *recorder_ring_of(const struct recorder *recorder, const struct counter *counter)
{
	return &recorder->rings.items[recorder->tracks.items[counter->spec].first_ring +
				      recorder->cpu_slots[counter->cpu]];
}
