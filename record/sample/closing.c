/* The end of a file or an interval: the totals, and the outcome for the listener. */
#include "base/cleanup.h"
#include "record/sample/recorder.h"

static void close_account(struct recorder *recorder, struct track *track, bool whole_run)
{
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	const bool has_count = event_spec_counts_hits(spec) && !spec->made;
	struct account *account = &track->account;

	account->total_filtered = account->filtered;
	/* The kernel's own filter acts before the event is counted. It is the first clause. */
	if (track->sieve.engine == DESC_ENGINE_TRACEPOINT)
		account->total_count += account->clauses.items[0].drops.period;
	account->measured.count = account->total_count;
	account->measured.flags |= has_count ? COVERAGE_HAS_COUNT : 0;
	if (whole_run && has_count)
		account->totals_flags |= TOTALS_HAS_COUNT;
	if (spec->attr.is.read_format & FORMAT_LOST)
		account->totals_flags |= TOTALS_HAS_LOST;
}

struct sift_error *recorder_close_books(struct recorder *recorder, bool stopped,
					struct relief *relief)
{
	recorder->waits.is_ending = stopped;
	recorder_drain(recorder, DRAIN_LAST);
	if (relief)
		relief_begin(relief, recorder);
	output_pass_on(recorder, true);
	measure_end(recorder);
	vec_each(track, &recorder->tracks)
		close_account(recorder, track, stopped && !record_has_parts(recorder->options));
	return take(recorder->refinery_error) ?: take(recorder->waits.error);
}

void recorder_tell_unmatched(struct recorder *recorder)
{
	if (recorder->options->quiet || recorder_side_band(recorder)->account.total_lost)
		return;
	/* No record tells of the idle tasks. */
	if (recorder->target.kind == TARGET_CPUS)
		recorder_note_comm(recorder, "swapper");
	vec_each(track, &recorder->tracks)
		findings_tell(&track->sieve.findings, &track->sieve.filter,
			      recorder->tracks.count > 2 ? track->event->name : NULL,
			      &recorder->options->target.remarks);
}

struct sift_error *recorder_tell_outcome(const struct recorder *recorder, const char *path,
					 bool all_written)
{
	const struct record_listener *listener = &recorder->options->listener;
	scoped(verdict) struct verdict verdict = {};
	const struct record_outcome outcome = {
		.path = path,
		.written_bytes = recorder->spool.writer.written_bytes,
		.all_written = all_written,
		.meta = recorder->meta,
		.side_band = recorder_side_band(recorder)->event,
		.ledger = &recorder->spool.ledger,
		.verdict = &verdict,
	};

	if (!listener->closed)
		return NULL;
	TRY(verdict_reach(&verdict, outcome.ledger, recorder->meta, all_written));
	listener->closed(listener->context, &outcome);
	return NULL;
}
