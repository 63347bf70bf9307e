/* A diff as JSON. The first column that can be judged is at the top, and the rest are `others`. */
#include "report/diff/views.h"
#include "report/views/summary.h"

/* JSON has no infinity, so what is unbounded is null too. */
static void print_percent_or_null(struct json *json, const char *key, double percent)
{
	if (isfinite(percent))
		json_percent(json, key, percent);
	else
		json_null(json, key);
}

static void print_period(struct json *json, const char *key, double period)
{
	const bool is_known = period < 0x1p64;

	json_u64_or_null(json, key, is_known, is_known ? (uint64_t)round(period) : 0);
}

static void print_change(struct json *json, struct time_change change)
{
	print_percent_or_null(json, "change", 100 * (change.ratio - 1));
	json_array(json, "interval");
	print_percent_or_null(json, NULL, 100 * (change.low - 1));
	print_percent_or_null(json, NULL, 100 * (change.high - 1));
	json_end_array(json);
}

static void print_row(struct json *json, const struct diff *diff, struct diff_column column,
		      uint32_t index)
{
	const struct diff_row *row = &column.comparison->rows.items[index];
	const struct row_reading before = comparison_read(column.comparison, index, 0);
	const struct row_reading after = comparison_read(column.comparison, index, column.side);

	json_object(json, NULL);
	json_string(json, "sym", row->place.function ? row->place.function->raw : NULL);
	json_string(json, "dso", row->place.binary ? row->place.binary->raw : NULL);
	vec_each(key, &diff->options->keys)
		if (!((*key)->aspects & ASPECT_BINARY))
			row_print_key_json(row, *key, json);
	print_percent_or_null(json, "before", before.share);
	print_percent_or_null(json, "after", after.share);
	print_percent_or_null(json, "delta", after.delta);
	if (is_judged(column.comparison, column.side))
		json_bool(json, "significant", is_significant(after.change));
	else
		json_null(json, "significant");
	json_fraction(json, "ratio", isfinite(after.ratio) ? after.ratio : NAN);
	print_change(json, after.change);
	print_percent_or_null(json, "cost", after.cost);
	print_period(json, "before_period", before.time);
	print_period(json, "after_period", after.time);
	json_u64_or_null(json, "before_samples", !isnan(before.share), before.tally.samples);
	json_u64_or_null(json, "after_samples", !isnan(after.share), after.tally.samples);
	json_end_object(json);
}

static void print_side(struct json *json, const char *key, const struct diff *diff,
		       const struct event_comparison *comparison, size_t index)
{
	const struct side *side = &comparison->sides.items[index];

	json_object(json, key);
	json_array(json, "inputs");
	vec_each(input, &diff->options->sides.items[index].inputs)
		json_string(json, NULL, *input);
	json_end_array(json);
	if (diff->options->sides.items[index].selection.time) {
		const uint64_t stretch_ns = runs_stretch_ns(&diff->runs, index);

		json_string(json, "time", diff->options->sides.items[index].selection.time);
		json_u64_or_null(json, "duration_ns", stretch_ns, stretch_ns);
	}
	json_u64(json, "samples", side->evidence.total.samples);
	print_period(json, "period", mean_period(side, side->evidence.total.period));
	json_end_object(json);
}

static void print_column(struct json *json, const struct diff *diff, struct diff_column column)
{
	const struct event_comparison *comparison = column.comparison;
	const struct judgement *judgement = &comparison->sides.items[column.side].judgement;
	const bool has_judgement = is_judged(comparison, column.side);
	const struct time_change total =
		has_judgement ? judgement->total : (struct time_change){NAN, NAN, NAN};

	json_string(json, "event", comparison->event->name->raw);
	json_string(json, "unit", comparison->event->is_clock ? "ns" : "events");
	json_object(json, "total");
	print_side(json, "before", diff, comparison, 0);
	print_side(json, "after", diff, comparison, column.side);
	print_change(json, total);
	if (isnan(total.low))
		json_null(json, "significant");
	else
		json_bool(json, "significant", is_significant(total));
	print_percent_or_null(json, "drift", has_judgement ? 100 * (judgement->drift - 1) : NAN);
	json_end_object(json);
	json_array(json, "rows");
	vec_each(row, &comparison->shown)
		if (comparison->sides.items->evidence.rows.items[*row].tally.samples ||
		    comparison->sides.items[column.side].evidence.rows.items[*row].tally.samples)
			print_row(json, diff, column, *row);
	json_end_array(json);
}

static void print_caveats(struct json *json, const struct diff *diff,
			  const mismatch_vec *mismatches)
{
	bool is_complete = true;

	vec_each(recording, &diff->runs.recordings)
		is_complete &= (*recording)->is_complete;
	json_bool(json, "complete", is_complete);
	summary_print_verdicts_json(runs_recordings(&diff->runs), json);
	json_array(json, "warnings");
	vec_each(mismatch, mismatches) {
		json_object(json, NULL);
		json_string(json, "cause", mismatch->cause);
		json_string(json, "finding", mismatch->text);
		json_end_object(json);
	}
	json_end_array(json);
	json_array(json, "renamed");
	vec_each(kin, &diff->kinship.kins) {
		if (!kin->original)
			continue;
		json_object(json, NULL);
		json_string(json, "before", kin->original->name->raw);
		json_string(json, "after", kin->name->raw);
		json_end_object(json);
	}
	json_end_array(json);
}

void diff_print_json(const struct diff *diff, const mismatch_vec *mismatches, struct out *out)
{
	const struct diff_column first = diff_first_column(diff);
	struct json json = {out, false};

	json_object(&json, NULL);
	print_caveats(&json, diff, mismatches);
	if (first.comparison) {
		print_column(&json, diff, first);
	} else {
		json_array(&json, "rows");
		json_end_array(&json);
	}
	json_array(&json, "others");
	vec_each(comparison, &diff->comparisons)
		for (size_t side = 1; side < comparison->sides.count; side++) {
			if (comparison == first.comparison && side == first.side)
				continue;
			json_object(&json, NULL);
			print_column(&json, diff, (struct diff_column){comparison, side});
			json_end_object(&json);
		}
	json_end_array(&json);
	json_end_object(&json);
	json_end_line(&json);
}
