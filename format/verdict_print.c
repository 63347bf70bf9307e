#include "format/verdict_print.h"

#include <inttypes.h>

/* With hundreds of events, one cause would otherwise bury the others. */
#define MAX_LINES_PER_CAUSE 4

static void print_count(struct out *out, bool known, uint64_t count, const char *what)
{
	if (known)
		out_printf(out, "%" PRIu64 " %s", count, what);
	else
		out_printf(out, "unknown %s", what);
}

void balance_print(struct out *out, const struct balance *balance)
{
	print_count(out, true, balance->kept, "kept, ");
	print_count(out, balance->has_filtered, balance->filtered, "filtered, ");
	print_count(out, balance->has_lost, balance->lost, "lost");
	if (balance_expired(balance))
		out_printf(out, ", %" PRIu64 " expired", balance_expired(balance));
}

static void print_reason(struct out *out, const struct reason *reason, const char *prefix)
{
	out_str(out, prefix);
	out_colour(out, reason->warns ? COLOUR_RED : COLOUR_NONE);
	out_str(out, reason->warns ? "Warning:" : "Note:");
	out_colour(out, COLOUR_NONE);
	out_char(out, ' ');
	if (reason->event) {
		out_safe_str(out, reason->event->name);
		out_str(out, ": ");
	}
	out_printf(out, "%s\n", reason->finding);
	if (reason->warns)
		out_printf(out, "%s  %s\n", prefix, reason->advice);
}

static void print_approval(struct out *out, const struct verdict *verdict, const char *prefix)
{
	const double covered = verdict->least_coverage;

	out_printf(out, "%sOK: %s was lost", prefix,
		   verdict->missing_share > 0 ? "next to nothing" : "nothing");
	if (isnan(covered))
		out_str(out, ", as far as the file tells. It doesn't hold the coverage.");
	else
		out_printf(out, ", and the coverage is %s.", share_text(covered).text);
	out_str(out,
		verdict->has_filtered ? " The filtered samples were dropped on purpose.\n" : "\n");
}

void verdict_print(struct out *out, const struct verdict *verdict, enum verdict_detail detail,
		   const char *prefix)
{
	size_t seen[CAUSE_COUNT] = {};

	vec_each(reason, &verdict->reasons)
		if ((reason->warns || detail == VERDICT_WHOLE) &&
		    ++seen[reason->cause] <= MAX_LINES_PER_CAUSE)
			print_reason(out, reason, prefix);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (seen[cause] > MAX_LINES_PER_CAUSE)
			out_printf(out,
				   "%sNote: '%s' is a cause in %zu more events. 'perfsift report "
				   "--summary --json' lists all.\n",
				   prefix, cause_name(cause), seen[cause] - MAX_LINES_PER_CAUSE);
	if (!verdict->warns && detail != VERDICT_WARNINGS)
		print_approval(out, verdict, prefix);
}

void reason_print_json(struct json *json, const struct reason *reason)
{
	json_object(json, NULL);
	json_string(json, "cause", cause_name(reason->cause));
	json_string(json, "event", reason->event ? reason->event->name : NULL);
	json_fraction(json, "share", reason->share);
	json_string(json, "level", reason->warns ? "warning" : "note");
	json_string(json, "finding", reason->finding);
	json_string(json, "advice", reason->advice);
}

void verdict_print_json(struct json *json, const struct verdict *verdict)
{
	json_string(json, "verdict", verdict->warns ? "warning" : "ok");
	json_array(json, "reasons");
	vec_each(reason, &verdict->reasons) {
		reason_print_json(json, reason);
		json_end_object(json);
	}
	json_end_array(json);
}
