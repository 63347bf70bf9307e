/* --fail-above. It passes only if it could have failed. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/diff/views.h"

#define MOST_NAMELESS 0.5

/* A run that ended early would hide a regression of the others. */
static struct sift_error *check_runs(const struct diff *diff,
				     const struct event_comparison *comparison, size_t side)
{
	const struct tally usual = comparison_usual_total(comparison, &diff->runs, side);

	for (size_t i = 0; i < diff->runs.all.count; i++) {
		const struct recorded_run *run = diff->runs.all.items[i];
		const struct tally total = comparison_run_total(comparison, &diff->runs, i);

		if (run->side != side)
			continue;
		if (total.period < usual.period / ODD_RUN_RATIO)
			return error_new("%s has under half of the '%s' that is usual in %s, so "
					 "--fail-above can't judge the total. Leave it out, or "
					 "record it again",
					 run_recording(run)->name, comparison->event->name->raw,
					 side_name(diff, side));
		if (total.samples < FEWEST_RUN_SAMPLES)
			return error_new("%s has only %" PRIu64
					 " samples of '%s', too few for --fail-above. Record for "
					 "longer, or with a higher -F",
					 run_recording(run)->name, total.samples,
					 comparison->event->name->raw);
	}
	return NULL;
}

static struct sift_error *check_sight(const struct diff *diff,
				      const struct event_comparison *comparison, size_t index)
{
	const struct side *side = &comparison->sides.items[index];
	const double nameless = share_of(side->nameless_period, side->chosen.total.period);

	if (side->evidence.total.samples < FEWEST_RUN_SAMPLES)
		return error_new("%s has only %" PRIu64
				 " samples of '%s', too few for --fail-above. "
				 "Record for longer, or with a higher -F",
				 side_name(diff, index), side->evidence.total.samples,
				 comparison->event->name->raw);
	if (diff->runs.aspects & (ASPECT_FUNCTION | ASPECT_LINE) && nameless > MOST_NAMELESS)
		return error_new("%s of the samples of %s have no name, so --fail-above can't tell "
				 "its functions apart. Find its symbols, or give -s dso",
				 share_text(nameless).text, side_name(diff, index));
	return check_runs(diff, comparison, index);
}

/* The rows that cost more than the gate allows. */
struct offenders {
	size_t count;
	const struct diff_row *worst;
	double cost;
};

/* Where the rows can't tell a shorter run from a faster one, a share that grew may be a cost. */
static double hidden_cost(const struct event_comparison *comparison, uint32_t row, size_t side)
{
	const struct side *base = comparison->sides.items, *own = &base[side];

	if (own->judgement.is_unanimous || own->judgement.total.ratio > 1.0 / ODD_RUN_RATIO)
		return 0;
	return percent_of(own->evidence.rows.items[row].tally.period, own->all.period) -
	       percent_of(base->evidence.rows.items[row].tally.period, base->all.period);
}

static struct sift_error *check_rows(const struct diff *diff,
				     const struct event_comparison *comparison, size_t side)
{
	const double limit = diff->options->fail_above;
	struct offenders proven = {}, suspected = {};
	scoped(out) struct out text = {};

	for (uint32_t row = 0; row < comparison->rows.count; row++) {
		if (!comparison->rows.items[row].place.is_chosen)
			continue;

		const struct row_reading reading = comparison_read(comparison, row, side);
		struct offenders *kind = reading.change.low > 1 ? &proven : &suspected;
		const double cost =
			kind == &proven ? reading.cost
					: fmax(reading.cost, hidden_cost(comparison, row, side));

		kind->count += cost > limit;
		if (cost > fmax(limit, kind->cost))
			*kind = (struct offenders){kind->count, &comparison->rows.items[row], cost};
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
static struct sift_error *check_total(const struct diff *diff,
				      const struct event_comparison *comparison, size_t side)
{
	const struct side *base = comparison->sides.items, *own = &base[side];
	const struct time_change total = own->chosen_change;
	const double growth = 100 *
			      (mean_period(own, own->chosen.total.period) -
			       mean_period(base, base->chosen.total.period)) /
			      mean_period(base, base->evidence.total.period);
	const bool is_whole = base->chosen.total.samples == base->evidence.total.samples &&
			      own->chosen.total.samples == own->evidence.total.samples;
	const char *what = is_whole ? "total" : "chosen part",
		   *of = is_whole ? "" : " of the baseline's total";
	const double lengths = length_ratio(&base->evidence, &own->evidence);

	if (growth <= diff->options->fail_above)
		return NULL;
	/* A longer look at a server finds more time, and no regression. */
	if (total.low > fmax(1, lengths))
		return error_new("in %s, the %s of '%s' grew by %.2f%%%s, which is more than "
				 "--fail-above %g allows",
				 side_name(diff, side), what, comparison->event->name->raw, growth,
				 of, diff->options->fail_above);
	remark(&diff->options->replay.remarks,
	       "in %s, the %s of '%s' grew by %.2f%%%s. That may be the machine or the length of "
	       "the run, so --fail-above lets it pass. To tell, give %s recordings of each side",
	       side_name(diff, side), what, comparison->event->name->raw, growth, of,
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
		has_rows |= comparison->sides.items[side].chosen.total.samples != 0;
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
	if (!has_rows)
		return error_new("no row is chosen in %s, so --fail-above has nothing to compare. "
				 "Check the names in -d and -S, and that it has its symbols",
				 side_name(diff, side));
	return NULL;
}

static bool is_met(const struct diff *diff, const struct table *met, const char *name)
{
	return table_get(met, names_intern(diff->kinship.names, name)->id) != TABLE_NONE;
}

/* A misspelt name would guard nothing. The whole list may be one name of C++'s, with commas. */
static struct sift_error *check_names(const struct diff *diff, const struct table *met,
				      const char *option, const char *list)
{
	scoped(strings) string_vec words = {};

	if (!list || is_met(diff, met, list))
		return NULL;
	split(list, ",", &words);
	vec_each(word, &words)
		if (!is_met(diff, met, *word))
			return error_new("'%s' in %s has no samples on any side, so --fail-above "
					 "can't watch it. Correct it, or leave it out",
					 *word, option);
	return NULL;
}

struct sift_error *diff_check_gate(const struct diff *diff)
{
	for (size_t side = 1; side < diff->options->sides.count; side++)
		TRY(check_side(diff, side));

	const struct selection_options *typed = &diff->options->sides.items->selection;

	TRY(check_names(diff, &diff->met_binaries, "-d", typed->dsos));
	return check_names(diff, &diff->met_functions, "-S", typed->symbols);
}
