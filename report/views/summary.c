#include "report/views/summary.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "format/verdict_print.h"
#include "report/views/threads.h"

#define FIGURE_WIDTH 12
#define MOST_LISTED_VERDICTS 8
#define COVERAGE_WIDTH 10
#define COLUMN_WIDTH (FIGURE_WIDTH + 8)

static bool is_listed(const struct recording *recording, const struct event *event)
{
	return ledger_lists(recording->ledger, event);
}

static void print_share(struct out *out, bool known, uint64_t count, uint64_t total,
			enum colour colour)
{
	if (!known) {
		out_printf(out, "%*s", COLUMN_WIDTH, "unknown");
		return;
	}
	out_colour(out, count ? colour : COLOUR_NONE);
	out_printf(out, " %*" PRIu64 " %6s", FIGURE_WIDTH, count,
		   share_text(share_of(count, total)).text);
	out_colour(out, COLOUR_NONE);
}

static const char *engine_of(const struct account *account)
{
	if (account->desc_flags & DESC_ENGINE_BPF)
		return "bpf";
	if (account->desc_flags & DESC_ENGINE_TRACEPOINT)
		return "tracepoint";
	return account->desc_flags & DESC_ENGINE_USER ? "user" : NULL;
}

static void print_filter(struct out *out, const struct account *account,
			 const struct balance *balance)
{
	if (!account->filter)
		return;
	out_printf(out, "  filter (%s): ", engine_of(account) ?: "unknown engine");
	out_safe_str(out, account->filter);
	out_char(out, '\n');
	vec_each(clause, &account->clauses) {
		if (!balance->has_filtered)
			break;
		out_printf(out, "  %*" PRIu64 " dropped by  ", FIGURE_WIDTH, clause->drops.count);
		out_safe_str(out, clause->text);
		if (account->measured.flags & COVERAGE_OF_WALL_TIME)
			out_printf(out, "  (%.3f ms of waiting)",
				   (double)clause->drops.period / NS_PER_MS);
		out_char(out, '\n');
	}
}

static void print_event(const struct recording *recording, const struct event *event, int width,
			struct out *out)
{
	const struct ledger *ledger = recording->ledger;
	struct balance balance = ledger_balance(ledger, event);
	uint64_t total = balance_taken(&balance);
	scoped(out) struct out name = {};

	out_safe_str(&name, event->name);
	out_padded(out, out_text(&name), name.size, -width);
	print_share(out, true, balance.kept, total, COLOUR_NONE);
	print_share(out, balance.has_filtered, balance.filtered, total, COLOUR_NONE);
	print_share(out, balance.has_lost, balance.lost, total, COLOUR_RED);
	out_u64(out, balance.throttles, FIGURE_WIDTH);
	out_printf(out, "%*s\n", COVERAGE_WIDTH,
		   share_text(recording->verdict.coverages.items[event->index].covered).text);
	if (balance.expired)
		out_printf(out,
			   "  %" PRIu64
			   " more (%s) had expired, as the recording was a rolling one\n",
			   balance.expired, share_text(share_of(balance.expired, total)).text);
	if (balance.rolled_off)
		out_printf(out, "  %" PRIu64 " more had expired, as they came before the window\n",
			   balance.rolled_off);
	print_filter(out, &ledger->accounts.items[event->index], &balance);
	if (balance.has_unaccounted && !balance.unaccounted)
		out_printf(out, "  the kernel counted %" PRIu64 ", and all are accounted for\n",
			   balance.count + balance.rolled_off_count);
	else if (balance.has_unaccounted)
		out_printf(out,
			   "  the kernel counted %" PRIu64 ", and %" PRId64
			   " are unaccounted for\n",
			   balance.count + balance.rolled_off_count, balance.unaccounted);
}

void summary_print(const struct recording *recording, const struct timeline *timeline,
		   const struct legibility *legibility, struct out *out)
{
	int width = (int)strlen("event");

	vec_each(event, &recording->meta->events)
		if (is_listed(recording, *event))
			width = MAX(width, (int)strlen((*event)->name));
	out_printf(out, "%-*s%*s%*s%*s%*s%*s\n", width, "event", COLUMN_WIDTH, "kept", COLUMN_WIDTH,
		   "filtered", COLUMN_WIDTH, "lost", FIGURE_WIDTH, "throttles", COVERAGE_WIDTH,
		   "coverage");
	vec_each(event, &recording->meta->events)
		if (is_listed(recording, *event))
			print_event(recording, *event, width, out);
	if (timeline) {
		vec_each(event, &recording->meta->events)
			if (is_listed(recording, *event))
				timeline_print(timeline, recording, *event, out);
		timeline_print(timeline, recording, NULL, out);
	}
	if (recording->wall.options.is_on)
		threads_print(recording, out);
	if (legibility)
		legibility_print(legibility, out);
	out_char(out, '\n');
	verdict_print(out, &recording->verdict, VERDICT_WHOLE, "");
}

static void json_event(const struct recording *recording, const struct event *event,
		       struct json *json)
{
	const struct account *account = &recording->ledger->accounts.items[event->index];
	struct balance balance = ledger_balance(recording->ledger, event);
	const struct coverage *coverage = &recording->verdict.coverages.items[event->index];
	bool has_period = !event->attr.is.freq || event->attr.is.sample_type & PERF_SAMPLE_PERIOD;

	json_string(json, "name", event->name);
	json_string(json, "filter", account->filter);
	json_u64(json, "samples", balance.kept);
	json_u64_or_null(json, "filtered", balance.has_filtered, balance.filtered);
	json_u64_or_null(json, "lost", balance.has_lost, balance.lost);
	json_u64(json, "throttles", balance.throttles);
	json_u64_or_null(json, "count", balance.has_count,
			 balance.count + balance.rolled_off_count);
	json_u64_or_null(json, "period", has_period, balance.period);
	json_u64_or_null(json, "filtered_period", balance.has_filtered_period,
			 balance.filtered_period);
	json_array(json, "clauses");
	vec_each(clause, &account->clauses) {
		json_object(json, NULL);
		json_string(json, "text", clause->text);
		json_u64_or_null(json, "filtered", balance.has_filtered, clause->drops.count);
		json_u64_or_null(json, "filtered_period", balance.has_filtered_period,
				 clause->drops.period);
		json_end_object(json);
	}
	json_end_array(json);
	json_string(json, "engine", engine_of(account));
	if (balance.has_unaccounted)
		json_i64(json, "unaccounted", balance.unaccounted);
	else
		json_null(json, "unaccounted");
	json_fraction(json, "coverage", coverage->covered);
	json_object(json, "lost_to");
	json_u64_or_null(json, "buffer", balance.has_lost, balance.lost - balance.lost_to_kernel);
	json_u64(json, "kernel", balance.lost_to_kernel);
	json_end_object(json);
	json_u64_or_null(json, "throttled_ns", coverage->has_throttled_ns, coverage->throttled_ns);
	json_u64(json, "expired", balance_expired(&balance));
}

void summary_print_json(const struct recording *recording, const struct timeline *timeline,
			const struct legibility *legibility, struct json *json)
{
	uint64_t side_band;
	uint64_t unattributed = ledger_unattributed(recording->ledger, recording->meta, &side_band);

	json_object(json, NULL);
	json_bool(json, "complete", recording->is_complete);
	verdict_print_json(json, &recording->verdict);
	json_array(json, "events");
	vec_each(event, &recording->meta->events) {
		if (!is_listed(recording, *event))
			continue;
		json_object(json, NULL);
		json_event(recording, *event, json);
		if (timeline)
			timeline_print_json(timeline, recording, *event, json);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, "lost_unattributed", unattributed);
	json_u64(json, "lost_side_band", side_band);
	json_string(json, "input", recording->name);
	legibility_print_json(legibility, json);
	if (recording->wall.options.is_on)
		threads_print_json(recording, json);
	if (timeline) {
		timeline_print_axis_json(timeline, recording, json);
		timeline_print_json(timeline, recording, NULL, json);
	}
	json_end_object(json);
}

void summary_print_verdicts(struct recordings recordings, const char *prefix, struct out *out)
{
	size_t unlisted = 0;

	vec_each(recording, &recordings) {
		scoped(out) struct out start = {};

		if (recordings.count > MOST_LISTED_VERDICTS && !(*recording)->verdict.warns) {
			unlisted++;
			continue;
		}
		out_str(&start, prefix);
		if (recordings.count > 1) {
			out_safe_str(&start, (*recording)->name);
			out_str(&start, ": ");
		}
		verdict_print(out, &(*recording)->verdict, VERDICT_BRIEF, out_text(&start));
	}
	if (unlisted)
		out_printf(out, "%s%zu of the %zu recordings have no warning.\n", prefix, unlisted,
			   recordings.count);
}

void summary_print_verdicts_json(struct recordings recordings, struct json *json)
{
	bool warns = false;

	json_array(json, "reasons");
	vec_each(recording, &recordings) {
		warns |= (*recording)->verdict.warns;
		vec_each(reason, &(*recording)->verdict.reasons) {
			reason_print_json(json, reason);
			json_string(json, "input", (*recording)->name);
			json_end_object(json);
		}
	}
	json_end_array(json);
	json_string(json, "verdict", warns ? "warning" : "ok");
}

static struct sift_error *check_coverage(const struct recording *recording, double least_percent)
{
	const struct verdict *verdict = &recording->verdict;
	const struct event *worst = verdict->least_covered;
	const double covered = verdict->least_coverage;

	vec_each(reason, &verdict->reasons)
		if (reason->cause == CAUSE_EMPTY || !worst)
			return error_new("no sample was kept, which --min-coverage doesn't allow");
	if (worst && isnan(covered))
		return error_new(
			"the coverage of '%s' is unknown, which --min-coverage doesn't allow. "
			"Only a whole recording from 'perfsift record' holds it",
			worst->name);
	if (worst && 100 * covered < least_percent)
		return error_new("the coverage of '%s' is %.6g%%, which is less than "
				 "--min-coverage %g asks for",
				 worst->name, 100 * covered, least_percent);
	return NULL;
}

struct sift_error *summary_check_gates(const struct recording *recording, struct gates gates)
{
	const double missing_percent = 100 * recording->verdict.missing_share;

	if (gates.max_lost >= 0 && missing_percent > gates.max_lost)
		return error_new(
			"%.4g%% of the samples that should have been kept were lost or are "
			"unaccounted for, which is more than --max-lost %g allows",
			missing_percent, gates.max_lost);
	return gates.min_coverage > 0 ? check_coverage(recording, gates.min_coverage) : NULL;
}
