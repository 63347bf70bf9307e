/* --fail-above. It passes only if it could have failed. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "report/diff/views.h"

#define FEWEST_SAMPLES 100
#define MOST_NAMELESS 0.5

static struct sift_error *check_sight(const struct diff *diff, const struct comparison *comparison,
				      size_t index)
{
	const struct side *side = &comparison->sides.items[index];
	const double nameless = share_of(side->nameless_period, side->chosen.period);

	if (side->evidence.total.samples < FEWEST_SAMPLES)
		return error_new("%s has only %" PRIu64
				 " samples of '%s', too few for --fail-above. "
				 "Record for longer, or with a higher -F",
				 side_name(diff, index), side->evidence.total.samples,
				 comparison->event->name->raw);
	if (diff->runs.aspects & (ASPECT_FUNCTION | ASPECT_LINE) && nameless > MOST_NAMELESS)
		return error_new("%s of the samples of %s have no name, so --fail-above can't tell "
				 "its functions apart. Find its symbols, or give -s dso",
				 share_text(nameless).text, side_name(diff, index));
	return NULL;
}

/* The rows that cost more than the gate allows. */
struct offenders {
	size_t count;
	const struct diff_row *worst;
	double cost;
};

static struct sift_error *check_rows(const struct diff *diff, const struct comparison *comparison,
				     size_t side)
{
	const double limit = diff->options->fail_above;
	struct offenders proven = {}, suspected = {};
	scoped(out) struct out text = {};

	vec_each(row, &comparison->shown) {
		const struct row_reading reading = comparison_read(comparison, *row, side);
		struct offenders *kind = reading.change.low > 1 ? &proven : &suspected;

		kind->count += reading.cost > limit;
		if (reading.cost > fmax(limit, kind->cost))
			*kind = (struct offenders){kind->count, &comparison->rows.items[*row],
						   reading.cost};
	}

	const struct offenders told = proven.count ? proven : suspected;

	if (!told.worst)
		return NULL;
	out_printf(&text, "in %s,", side_name(diff, side));
	vec_each(key, &diff->options->keys) {
		out_char(&text, ' ');
		row_print_key(told.worst, *key, &text);
	}
	if (told.count > 1)
		out_printf(&text, ", the worst of %zu rows,", told.count);
	out_printf(&text, " grew by %.2f%% of the baseline's '%s'", told.cost,
		   comparison->event->name->raw);
	if (proven.count)
		return error_new("%s, which is more than --fail-above %g allows", out_text(&text),
				 limit);
	remark(&diff->options->replay.remarks,
	       "%s. That may be noise, so --fail-above lets it pass. To tell, give more recordings "
	       "of "
	       "each side",
	       out_text(&text));
	return NULL;
}

/* If all the rows grow alike, none stands out. */
static struct sift_error *check_total(const struct diff *diff, const struct comparison *comparison,
				      size_t side)
{
	const struct side *base = comparison->sides.items, *own = &base[side];
	const struct time_change total = own->judgement.total;
	const double growth = 100 * (total.ratio - 1);
	const bool is_whole = base->chosen.samples == base->evidence.total.samples &&
			      own->chosen.samples == own->evidence.total.samples;
	const double lengths = length_ratio(&base->evidence, &own->evidence);

	if (growth <= diff->options->fail_above || !is_whole)
		return NULL;
	/* A longer look at a server finds more time, and no regression. */
	if (total.low > fmax(1, lengths))
		return error_new("in %s, the total of '%s' grew by %.2f%%, which is more than "
				 "--fail-above %g allows",
				 side_name(diff, side), comparison->event->name->raw, growth,
				 diff->options->fail_above);
	remark(&diff->options->replay.remarks,
	       "in %s, the total of '%s' grew by %.2f%%. That may be the machine or the length of "
	       "the run, so --fail-above lets it pass. To tell, give %s recordings of each side",
	       side_name(diff, side), comparison->event->name->raw, growth,
	       isnan(total.low) ? "several" : "more");
	return NULL;
}

static struct sift_error *check_side(const struct diff *diff, size_t side)
{
	bool has_event = false, has_rows = false;

	vec_each(comparison, &diff->comparisons) {
		if (!is_judged(comparison, side))
			continue;
		has_event = true;
		has_rows |= comparison->shown.count != 0;
		TRY(check_sight(diff, comparison, 0));
		TRY(check_sight(diff, comparison, side));
		TRY(check_rows(diff, comparison, side));
		TRY(check_total(diff, comparison, side));
	}
	if (!has_event)
		return error_new("no event has samples in both %s and %s, so --fail-above has "
				 "nothing to compare. Record both with the same -e, and check the "
				 "filter and the selection",
				 side_name(diff, 0), side_name(diff, side));
	return has_rows ? NULL
			: error_new(
				  "no row is chosen, so --fail-above has nothing to compare. Check "
				  "the names in -d and -S");
}

struct sift_error *diff_check_gate(const struct diff *diff)
{
	for (size_t side = 1; side < diff->options->sides.count; side++)
		TRY(check_side(diff, side));
	return NULL;
}
