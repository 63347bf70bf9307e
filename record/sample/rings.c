/*
 * Lays out the rings. Each event has its own on each CPU, so that a LOST record is about that event
 * alone, and a flood of one doesn't cost the samples of another. Only a great many share.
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
#define MIN_ADVISED_SIDE_BAND_PAGES 16

static bool has_double(const struct recorder *recorder, const struct track *track)
{
	const struct perf_event_attr *attr = &recorder_spec_of(recorder, track)->attr.is;

	if (attr->type != PERF_TYPE_SOFTWARE)
		return false;
	vec_each(other, &recorder->tracks)
		if (other != track &&
		    attr_is_software(&recorder_spec_of(recorder, other)->attr.is, attr->config))
			return true;
	return false;
}

/* The samples of a double can be told from its twin's only by their ring. */
static bool shares_rings(const struct recorder *recorder, const struct track *track)
{
	return recorder->tracks.count - 1 > MAX_TRACKS_WITH_OWN_RINGS && !track->has_double &&
	       !recorder_spec_of(recorder, track)->made && track != recorder_side_band(recorder);
}

/* Of a track that shares: the first that does, whose rings the others use. */
static const struct track *host_of(const struct recorder *recorder)
{
	const struct track *host = recorder->tracks.items;

	while (!shares_rings(recorder, host))
		host++;
	return host;
}

static bool has_rings(const struct recorder *recorder, const struct track *track)
{
	return !shares_rings(recorder, track) || track == host_of(recorder);
}

/* An ordinary user may lock so much for each CPU, and RLIMIT_MEMLOCK beyond that. */
size_t rings_lockable_bytes(void)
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
		pages += has_rings(recorder, track) ? (track->ring_pages + 1) * track->cpus->count
						    : 0;
	return pages * (size_t)getpagesize();
}

/* Under a larger -m than this, the side band would be left with next to nothing. */
static uint64_t most_pages(const struct recorder *recorder, size_t limit_bytes)
{
	size_t rings = 0;
	const size_t room = excess(limit_bytes / (size_t)getpagesize(),
				   (MIN_ADVISED_SIDE_BAND_PAGES + 1) *
					   recorder_side_band(recorder)->cpus->count);
	uint64_t pages = 1;

	vec_each(track, &recorder->tracks)
		if (track != recorder_side_band(recorder) && has_rings(recorder, track))
			rings += track->cpus->count;
	while ((2 * pages + 1) * MAX(rings, 1) <= room)
		pages *= 2;
	return pages;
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
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	bool is_own = !shares_rings(recorder, track);

	track->account.desc_flags |= is_own ? DESC_OWN_RING : 0;
	track->first_ring = has_rings(recorder, track) ? (uint32_t)recorder->rings.count
						       : host_of(recorder)->first_ring;
	vec_each(cpu, track->cpus) {
		if (!has_rings(recorder, track))
			break;
		vec_push(&recorder->rings,
			 (struct track_ring){.owner = is_own ? track : NULL,
					     .record_bytes = configure_sample_bytes(&spec->attr.is),
					     .cause = LOSS_KERNEL});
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
	const size_t limit_bytes = rings_lockable_bytes();

	vec_each(track, &recorder->tracks) {
		static const u32_vec no_cpus = {};

		track->cpus = &no_cpus;
		if (recorder_spec_of(recorder, track)->made)
			continue;
		track->cpus = &recorder->target.cpus;
		track->has_double = has_double(recorder, track);
		track->ring_pages =
			recorder->options->ring_pages
				?: configure_ring_pages(&recorder_spec_of(recorder, track)->attr.is,
							track->unwinds_in_kernel);
	}
	recorder_side_band(recorder)->cpus = &recorder->surroundings.target.cpus;
	recorder->most_pages = most_pages(recorder, limit_bytes);
	recorder_side_band(recorder)->ring_pages =
		MAX(recorder->options->ring_pages,
		    SIDE_BAND_RING_BYTES * (recorder->options->switch_events ? 8 : 1) /
			    (size_t)getpagesize());
	while (total_bytes(recorder) > limit_bytes && shrink(recorder))
		continue;
	/* The user's other recorders may hold part of the allowance. */
	for (;;) {
		scoped(error) struct sift_error *error = open_all(recorder);

		if (!error || (error->errnum != EPERM && error->errnum != ENOMEM) ||
		    !shrink(recorder))
			return take(error);
	}
}

struct track_ring *recorder_ring_of(const struct recorder *recorder, const struct track *track,
				    int cpu)
{
	const struct {
		struct track_ring *items;
		size_t count;
	} own = {recorder->rings.items + track->first_ring, track->cpus->count};

	return &own.items[vec_count_up_to(&own, ring.cpu, cpu) - 1];
}

void recorder_list_rings(const struct recorder *recorder, pollfd_vec *fds)
{
	const struct wait_source *source = recorder->waits.source;

	vec_each(ring, &recorder->rings)
		vec_push(fds, (struct pollfd){ring->ring.fd, POLLIN});
	if (!source)
		return;
	vec_push(fds, (struct pollfd){source->fd, POLLIN});
	vec_each(ring, &source->rings)
		vec_push(fds, (struct pollfd){(*ring)->fd, POLLIN});
}
