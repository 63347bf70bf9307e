#include "report/views/summary.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/json.h"

#define FIGURE_WIDTH 12
#define COLUMN_WIDTH (FIGURE_WIDTH + 8)

/* perf's own files may have samples on a dummy event; those are listed. */
static bool is_listed(const struct session *session, const struct event *event)
{
	return !event_is_dummy(event) || session->reader.ledger.accounts.items[event->index].kept;
}

static void print_count(struct out *out, bool known, uint64_t count, const char *what)
{
	if (known)
		out_printf(out, "%" PRIu64 " %s", count, what);
	else
		out_printf(out, "unknown %s", what);
}

void summary_print_balance(struct out *out, const struct balance *balance)
{
	print_count(out, true, balance->kept, "kept, ");
	print_count(out, balance->has_filtered, balance->filtered, "filtered, ");
	print_count(out, balance->has_lost, balance->lost, "lost");
}

static void print_share(struct out *out, bool known, uint64_t count, uint64_t total,
			enum colour colour)
{
	if (!known) {
		out_printf(out, "%*s", COLUMN_WIDTH, "unknown");
		return;
	}
	out_colour(out, count ? colour : COLOUR_NONE);
	out_printf(out, " %*" PRIu64 " %5.1f%%", FIGURE_WIDTH, count, percent_of(count, total));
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
		out_char(out, '\n');
	}
}

static void print_event(const struct session *session, const struct event *event, int width,
			struct out *out)
{
	const struct ledger *ledger = &session->reader.ledger;
	struct balance balance = ledger_balance(ledger, event);
	uint64_t total = balance.kept + balance.filtered + balance.lost;
	scoped(out) struct out name = {};

	out_safe_str(&name, event->name);
	out_padded(out, out_text(&name), name.size, -width);
	print_share(out, true, balance.kept, total, COLOUR_NONE);
	print_share(out, balance.has_filtered, balance.filtered, total, COLOUR_NONE);
	print_share(out, balance.has_lost, balance.lost, total, COLOUR_RED);
	out_u64(out, balance.throttles, FIGURE_WIDTH);
	out_char(out, '\n');
	print_filter(out, &ledger->accounts.items[event->index], &balance);
	if (balance.has_unaccounted && !balance.unaccounted)
		out_printf(out, "  the kernel counted %" PRIu64 ", and all are accounted for\n",
			   balance.count);
	else if (balance.has_unaccounted)
		out_printf(out,
			   "  the kernel counted %" PRIu64 ", and %" PRId64
			   " are unaccounted for\n",
			   balance.count, balance.unaccounted);
}

struct findings {
	uint64_t kept, filtered, lost, throttles, unaccounted;
	uint64_t side_band, unattributed;
	const struct event *worst;
	double worst_percent;
};

static struct findings gather(const struct session *session)
{
	const struct reader *reader = &session->reader;
	struct findings found = {};

	found.unattributed = ledger_unattributed(&reader->ledger, &reader->meta, &found.side_band);
	found.unattributed -= found.side_band;
	vec_each(event, &reader->meta.events) {
		struct balance balance = ledger_balance(&reader->ledger, *event);
		double percent = percent_of(balance.lost, balance.kept + balance.lost);

		if (!is_listed(session, *event))
			continue;
		found.kept += balance.kept;
		found.filtered += balance.filtered;
		found.lost += balance.lost;
		found.throttles += balance.throttles;
		found.unaccounted += (uint64_t)MAX(balance.unaccounted, 0);
		if (!found.worst || percent > found.worst_percent) {
			found.worst = *event;
			found.worst_percent = percent;
		}
	}
	found.lost += found.unattributed;
	return found;
}

double summary_lost_percent(const struct session *session)
{
	struct findings found = gather(session);

	return MAX(found.worst_percent, percent_of(found.lost, found.kept + found.lost));
}

static void warn(struct out *out)
{
	out_colour(out, COLOUR_RED);
	out_str(out, "Warning:");
	out_colour(out, COLOUR_NONE);
}

static void print_loss(struct out *out, const struct findings *found)
{
	const struct perf_event_attr *attr = &found->worst->attr.is;

	warn(out);
	out_printf(out,
		   " %" PRIu64 " samples were lost, %.1f%% of those that should have been kept.\n",
		   found->lost, percent_of(found->lost, found->kept + found->lost));
	out_printf(out,
		   "Record again with a larger buffer (-m), or with fewer samples (-%c %" PRIu64
		   ").\n",
		   attr->freq ? 'F' : 'c',
		   attr->freq ? MAX((uint64_t)attr->sample_freq / 4, 1)
			      : (uint64_t)attr->sample_period * 4);
}

static void print_verdict(const struct session *session, struct out *out)
{
	struct findings found = gather(session);
	bool is_complete = reader_is_complete(&session->reader);

	if (found.unattributed)
		out_printf(out,
			   "%" PRIu64 " records were lost that the file ties to no one event.\n",
			   found.unattributed);
	if (found.side_band)
		out_printf(out,
			   "%" PRIu64
			   " side-band records were lost. They are not samples, but some samples "
			   "may lack their names.\n",
			   found.side_band);
	if (found.throttles)
		out_printf(out,
			   "The kernel throttled sampling %" PRIu64
			   " times, and took no samples meanwhile. "
			   "A lower -F avoids that.\n",
			   found.throttles);
	if (found.unaccounted)
		out_printf(out,
			   "%" PRIu64
			   " events were counted but never sampled: the kernel drops a sample that "
			   "comes while other BPF code runs.\n",
			   found.unaccounted);
	if (!is_complete) {
		warn(out);
		out_str(out, " the recording is incomplete, and these figures cover only what "
			     "could be read.\n");
	}
	if (found.lost && found.worst)
		print_loss(out, &found);
	else if (is_complete)
		out_printf(out, "OK: nothing was lost.%s\n",
			   found.filtered ? " The filtered samples were dropped on purpose." : "");
}

void summary_print(const struct session *session, const struct timeline *timeline, struct out *out)
{
	int width = (int)strlen("event");

	vec_each(event, &session->reader.meta.events)
		if (is_listed(session, *event))
			width = MAX(width, (int)strlen((*event)->name));
	out_printf(out, "%-*s%*s%*s%*s%*s\n", width, "event", COLUMN_WIDTH, "kept", COLUMN_WIDTH,
		   "filtered", COLUMN_WIDTH, "lost", FIGURE_WIDTH, "throttles");
	vec_each(event, &session->reader.meta.events)
		if (is_listed(session, *event))
			print_event(session, *event, width, out);
	if (timeline) {
		vec_each(event, &session->reader.meta.events)
			if (is_listed(session, *event))
				timeline_print(timeline, session, *event, out);
		timeline_print(timeline, session, NULL, out);
	}
	out_char(out, '\n');
	print_verdict(session, out);
}

static void json_event(const struct session *session, const struct event *event, struct json *json)
{
	const struct account *account = &session->reader.ledger.accounts.items[event->index];
	struct balance balance = ledger_balance(&session->reader.ledger, event);
	bool has_period = !event->attr.is.freq || event->attr.is.sample_type & PERF_SAMPLE_PERIOD;

	json_string(json, "name", event->name);
	json_string(json, "filter", account->filter);
	json_u64(json, "samples", balance.kept);
	json_u64_or_null(json, "filtered", balance.has_filtered, balance.filtered);
	json_u64_or_null(json, "lost", balance.has_lost, balance.lost);
	json_u64(json, "throttles", balance.throttles);
	json_u64_or_null(json, "count", balance.has_count, balance.count);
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
}

void summary_print_json(const struct session *session, const struct timeline *timeline,
			struct json *json)
{
	struct findings found = gather(session);

	json_object(json, NULL);
	json_bool(json, "complete", reader_is_complete(&session->reader));
	json_array(json, "events");
	vec_each(event, &session->reader.meta.events) {
		if (!is_listed(session, *event))
			continue;
		json_object(json, NULL);
		json_event(session, *event, json);
		if (timeline)
			timeline_print_json(timeline, session, *event, json);
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, "lost_unattributed", found.unattributed + found.side_band);
	json_u64(json, "lost_side_band", found.side_band);
	json_string(json, "input", session->name);
	if (timeline) {
		json_u64(json, "interval_ns", timeline->interval_ns);
		timeline_print_json(timeline, session, NULL, json);
	}
	json_end_object(json);
}
