/* The end of a recording: the totals in the file, and the closing lines for the user. */
#include <inttypes.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/out.h"
#include "base/text.h"
#include "record/sample/recorder.h"

/* The kernel writes a LOST record only once there is room again, which at the end is never. */
static void add_untold_loss(struct recorder *recorder, struct track_ring *ring, struct track *track,
			    uint64_t lost)
{
	struct sample trailer = {.id = event_first_id(track->event),
				 .time = clock_ns(recorder->options->clock),
				 .cpu = (uint32_t)ring->ring.cpu};
	struct lost_record record = {{.type = RECORD_LOST}, trailer.id, lost - ring->lost};

	if (lost <= ring->lost)
		return;
	trailer_end_record(&recorder->batch,
			   bytes_begin_record(&recorder->batch, &record.header, sizeof(record)),
			   &track->event->attr.is, &trailer);
	track->account.ring_lost += record.count;
}

static void read_counters(struct recorder *recorder)
{
	scoped(memory) uint64_t *ring_lost = xcalloc(recorder->rings.count, sizeof(*ring_lost));
	struct reading reading;

	vec_each(counter, &recorder->counters.all) {
		if (counter->spec >= recorder->tracks.count ||
		    !counter_read(&recorder->counters, counter, &reading))
			continue;
		recorder->tracks.items[counter->spec].account.total_count += reading.value;
		recorder->tracks.items[counter->spec].account.total_lost += reading.lost;
		ring_lost[recorder_ring_of(recorder, counter) - recorder->rings.items] +=
			reading.lost;
	}
	vec_each(ring, &recorder->rings)
		add_untold_loss(recorder, ring, ring->owner ?: recorder->tracks.items,
				ring_lost[ring - recorder->rings.items]);
}

static void close_account(struct recorder *recorder, struct track *track, bool whole_run)
{
	const struct event_spec *spec = &recorder->options->events.items[track->event->index];
	struct account *account = &track->account;

	account->total_filtered = account->filtered;
	/* The kernel's own filter acts before the event is counted. */
	if (track->sieve.engine == DESC_ENGINE_TRACEPOINT)
		account->total_count += account->filtered.period;
	if (whole_run && event_spec_counts_hits(spec))
		account->totals_flags |= TOTALS_HAS_COUNT;
	if (whole_run && spec->attr.is.read_format & FORMAT_LOST) {
		account->totals_flags |= TOTALS_HAS_LOST;
		extension_add_closing_loss(&recorder->batch, track->event, account->total_lost);
	} else {
		account->total_lost = account->ring_lost;
	}
	extension_add_totals(&recorder->batch, recorder->options->encoding, track->event, account);
}

void recorder_close_books(struct recorder *recorder, bool stopped)
{
	if (stopped)
		read_counters(recorder);
	vec_each(track, &recorder->tracks)
		close_account(recorder, track, stopped && !recorder->options->switch_output.on);
	spool_submit(&recorder->spool, &recorder->batch);
}

static void advise_on_loss(const struct recorder *recorder, const struct track *track)
{
	const struct perf_event_attr *attr = &track->event->attr.is;
	size_t pages = recorder->rings.items[track->first_ring].ring.size / (size_t)getpagesize();
	uint64_t slower = attr->freq ? MAX(attr->sample_freq / 4, 1) : attr->sample_period * 4;

	bool has_filled = pages * (size_t)getpagesize() <= UINT16_MAX;

	for (size_t i = 0; i < recorder->target.cpus.count; i++)
		has_filled |= recorder->rings.items[track->first_ring + i].ring.has_filled;
	if (!has_filled)
		notice("the kernel or the hardware lost samples while the buffer had room, so a "
		       "larger one won't help. Try -%c %" PRIu64,
		       attr->freq ? 'F' : 'c', slower);
	else if (recorder->output_was_full)
		notice("samples were lost because the output couldn't keep up. Try %s, or -%c "
		       "%" PRIu64,
		       recorder->options->zstd_level ? "a faster disk" : "-z",
		       attr->freq ? 'F' : 'c', slower);
	else
		notice("samples were lost because a buffer of %zu pages filled. Try -m %zu, or -%c "
		       "%" PRIu64,
		       pages, MAX(pages * 4, 128), attr->freq ? 'F' : 'c', slower);
}

static uint64_t lost_of(const struct track *track)
{
	return track->account.total_lost + track->account.hardware_lost;
}

static void print_track(struct out *out, const struct track *track)
{
	const struct account *account = &track->account;
	uint64_t lost = lost_of(track);

	out_str(out, "[ ");
	out_safe_str(out, track->event->name);
	out_printf(out, ": %" PRIu64 " kept, ", account->kept);
	if (account->desc_flags & DESC_FILTERED_UNKNOWN)
		out_str(out, "an unknown number");
	else
		out_u64(out, account->filtered.count, 0);
	out_printf(out, " filtered, %" PRIu64 " lost", lost);
	if (lost)
		out_printf(out, " (%.1f%%)",
			   percent_of(lost, account->kept + account->filtered.count + lost));
	if (account->throttles)
		out_printf(out, ", throttled %" PRIu64 " times", account->throttles);
	out_str(out, " ]\n");
}

void recorder_print_totals(const struct recorder *recorder, const char *path, bool all_written)
{
	const struct track *side_band = recorder_side_band(recorder), *worst = NULL;
	scoped(out) struct out out = {};

	out_open(&out, STDERR_FILENO);
	vec_each(track, &recorder->tracks) {
		if (track == side_band)
			break;
		if (lost_of(track) > (worst ? lost_of(worst) : 0))
			worst = track;
		if (!recorder->options->quiet)
			print_track(&out, track);
	}
	if (!recorder->options->quiet) {
		out_printf(&out, "[ perfsift record: wrote %.3f MB to ",
			   (double)recorder->spool.writer.written_bytes / (double)MIB);
		out_safe_str(&out, equal(path, "-") ? "stdout" : path);
		out_str(&out, all_written ? " ]\n" : ", which took no more ]\n");
	}
	out_flush(&out);
	if (recorder->options->quiet)
		return;
	if (worst)
		advise_on_loss(recorder, worst);
	if (lost_of(side_band))
		notice("%" PRIu64
		       " side-band records (maps, names and forks) were lost. They are not "
		       "samples, but some samples may lack their names. Try -m %zu",
		       lost_of(side_band), side_band->ring_pages * 4);
}
