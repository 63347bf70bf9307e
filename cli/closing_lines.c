#include "cli/closing_lines.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/verdict_print.h"
#include "report/views/legibility.h"

static void print_event(struct out *out, const struct event *event, struct balance balance)
{
	out_str(out, "[ ");
	out_safe_str(out, event->name);
	out_str(out, ": ");
	balance_print(out, &balance);
	if (balance.lost)
		out_printf(out, " (%s)",
			   share_text(share_of(balance.lost, balance_taken(&balance))).text);
	if (balance.throttles)
		out_printf(out, ", throttled %" PRIu64 " times", balance.throttles);
	out_str(out, " ]\n");
}

static void print_unwound(struct out *out, const struct unwound_tally *tally)
{
	if (!unwound_tally_total(tally))
		return;
	out_str(out, "[ ");
	legibility_print_unwound(tally, out);
	out_str(out, " ]\n");
}

static void print_recording(void *context, const struct record_outcome *outcome)
{
	scoped(out) struct out out = {};

	(void)context;
	out_open(&out, STDERR_FILENO);
	vec_each(event, &outcome->meta->events)
		if (*event != outcome->side_band)
			print_event(&out, *event, ledger_balance(outcome->ledger, *event));
	print_unwound(&out, &outcome->ledger->unwound);
	out_printf(&out, "[ perfsift record: wrote %.3f MB to ",
		   (double)outcome->written_bytes / (double)MIB);
	out_safe_str(&out, equal(outcome->path, "-") ? "stdout" : outcome->path);
	out_str(&out, outcome->all_written ? " ]\n" : ", which took no more ]\n");
	verdict_print(&out, outcome->verdict, VERDICT_BRIEF, "perfsift: ");
	out_flush(&out);
}

const struct record_listener record_closing_lines = {print_recording, NULL};

static void print_trace(void *context, const char *of, const struct trace_outcome *outcome)
{
	(void)context;
	dprintf(STDERR_FILENO,
		"[ perfsift trace: %" PRIu64 " %s shown, %" PRIu64 " filtered, %" PRIu64
		" lost ]\n",
		outcome->shown, of, outcome->filtered, outcome->lost);
}

const struct trace_listener trace_closing_line = {print_trace, NULL};
