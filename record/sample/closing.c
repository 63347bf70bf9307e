/* The end of a recording: the totals in the file, and the closing lines for the user. */
#include <inttypes.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "record/sample/recorder.h"

static void close_account(struct recorder *recorder, struct track *track, bool whole_run)
{
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	const enum encoding encoding = recorder->options->encoding;
	struct account *account = &track->account;

	account->total_filtered = account->filtered;
	/* The kernel's own filter acts before the event is counted. */
	if (track->sieve.engine == DESC_ENGINE_TRACEPOINT)
		account->total_count += account->filtered.period;
	account->measured.count = account->total_count;
	account->measured.flags |= event_spec_counts_hits(spec) ? COVERAGE_HAS_COUNT : 0;
	if (whole_run && event_spec_counts_hits(spec))
		account->totals_flags |= TOTALS_HAS_COUNT;
	if (spec->attr.is.read_format & FORMAT_LOST) {
		account->totals_flags |= TOTALS_HAS_LOST;
		extension_add_closing_loss(&recorder->batch, track->event, account->total_lost);
	}
	extension_add(&recorder->batch, encoding, &account->measured.header,
		      sizeof(account->measured));
	extension_add_totals(&recorder->batch, encoding, track->event, account);
}

void recorder_close_books(struct recorder *recorder, bool stopped)
{
	vec_each(track, &recorder->tracks)
		close_account(recorder, track, stopped && !recorder->options->switch_output.on);
	spool_submit(&recorder->spool, &recorder->batch);
}

static void print_event(struct out *out, const struct event *event, struct balance balance)
{
	out_str(out, "[ ");
	out_safe_str(out, event->name);
	out_str(out, ": ");
	balance_print(out, &balance);
	if (balance.lost)
		out_printf(out, " (%s)",
			   share_text(share_of(balance.lost,
					       balance.kept + balance.filtered + balance.lost))
				   .text);
	if (balance.throttles)
		out_printf(out, ", throttled %" PRIu64 " times", balance.throttles);
	out_str(out, " ]\n");
}

struct sift_error *recorder_print_totals(const struct recorder *recorder, const char *path,
					 bool all_written)
{
	const struct ledger *ledger = &recorder->spool.ledger;
	scoped(verdict) struct verdict verdict = {};
	scoped(out) struct out out = {};

	if (recorder->options->quiet)
		return NULL;
	TRY(verdict_reach(&verdict, ledger, recorder->meta, all_written));
	out_open(&out, STDERR_FILENO);
	vec_each(track, &recorder->tracks)
		if (track != recorder_side_band(recorder))
			print_event(&out, track->event, ledger_balance(ledger, track->event));
	out_printf(&out, "[ perfsift record: wrote %.3f MB to ",
		   (double)recorder->spool.writer.written_bytes / (double)MIB);
	out_safe_str(&out, equal(path, "-") ? "stdout" : path);
	out_str(&out, all_written ? " ]\n" : ", which took no more ]\n");
	verdict_print(&out, &verdict, VERDICT_BRIEF, "perfsift: ");
	out_flush(&out);
	return NULL;
}
