#include "report/page/changes.h"

#include "base/cleanup.h"

/* What significant functions gained in a box is noise within so many standard deviations. */
#define GAIN_SIGMAS 3
/* Otherwise nothing is known of how a box varies, so it must be far out: by so many, by this share
 * of itself, and by this share of the baseline. */
#define BOX_SIGMAS 8
#define BOX_SHARE 0.1
#define TOTAL_SHARE 0.02
/* The strong colours are for this share of the box, on the side where it is wider. */
#define MUCH_SHARE 0.2

static void find_paces(struct flame_changes *changes, const struct side *base,
		       const struct side *own)
{
	const double drift =
		isnormal(own->judgement.drift) ? own->judgement.drift : own->judgement.total.ratio;
	/* Then the drift is itself a finding, as for --fail-above. */
	const bool is_real = is_significant(own->judgement.total) &&
			     isnan(length_ratio(&base->evidence, &own->evidence));

	changes->least_pace = is_real || !isnormal(drift) ? 1 : fmin(drift, 1);
	changes->most_pace = is_real || !isnormal(drift) ? 1 : fmax(drift, 1);
	changes->least_gain = TOTAL_SHARE * (double)base->all.period / changes->runs[0];
}

static struct function_change read_change(const struct event_comparison *comparison, uint32_t row,
					  size_t side)
{
	const struct row_reading reading = comparison_read(comparison, row, side);
	const double drift = comparison->sides.items[side].judgement.drift;
	const double pace = reading.ratio / reading.change.ratio;

	if (!is_significant(reading.change))
		return (struct function_change){reading.change};
	/* What is new or gone has no ratio of its own. */
	return (struct function_change){reading.change, isnormal(pace)	  ? pace
							: isnormal(drift) ? drift
									  : 1};
}

void flame_changes_find(struct flame_changes *changes, const struct flame *flame,
			const struct event_comparison *comparison, size_t side)
{
	scoped(table) struct table rows = {};

	changes->runs[0] = MAX(comparison->sides.items[0].evidence.runs, 1);
	changes->runs[1] = MAX(comparison->sides.items[side].evidence.runs, 1);
	changes->wholes[0] = comparison->sides.items[0].whole.period;
	changes->wholes[1] = comparison->sides.items[side].whole.period;
	find_paces(changes, comparison->sides.items, &comparison->sides.items[side]);
	for (uint32_t i = 0; i < comparison->rows.count; i++)
		table_put(&rows,
			  row_key(comparison->rows.items[i].place.binary,
				  comparison->rows.items[i].place.function),
			  i);
	vec_each(function, &flame->functions) {
		const uint32_t row =
			function->is_inlined || function->paint == PAINT_COMMAND
				? TABLE_NONE
				: table_get(&rows, row_key(function->binary,
							   function->paint == PAINT_NAMELESS
								   ? NULL
								   : function->name));

		vec_push(&changes->functions, row == TABLE_NONE
						      ? (struct function_change){{NAN, NAN, NAN}}
						      : read_change(comparison, row, side));
	}
}

void box_change_add_cell(struct box_change *box, const struct flame_changes *changes,
			 const struct flame *flame, const struct flame_cell *cell)
{
	const double pace = changes->functions.items[flame_stack(flame, cell->stack).own - 1].pace;
	const double time = (double)flame_weight(flame, cell->tally) / changes->runs[cell->thread];
	const double gain = !pace ? 0 : cell->thread ? time / pace : -time;
	const double samples = (double)MAX(cell->tally.samples, 1);

	box->times[cell->thread] += time;
	box->variances[cell->thread] += time * time / samples;
	box->gain += gain;
	box->gain_variance += gain * gain / samples;
}

void box_change_add(struct box_change *box, const struct box_change *more)
{
	for (size_t side = 0; side < 2; side++) {
		box->times[side] += more->times[side];
		box->variances[side] += more->variances[side];
	}
	box->gain += more->gain;
	box->gain_variance += more->gain_variance;
}

/* 0 if it is noise. */
static double gain_of(const struct flame_changes *changes, const struct box_change *box)
{
	const double pace =
		fmin(fmax(box->times[1] / box->times[0], changes->least_pace), changes->most_pace);
	const double whole = box->times[1] / pace - box->times[0];
	const double noise =
		BOX_SIGMAS * sqrt(box->variances[0] + box->variances[1] / (pace * pace));

	if (fabs(whole) > fmax(noise, fmax(BOX_SHARE * box->times[0], changes->least_gain)))
		return whole;
	return fabs(box->gain) > GAIN_SIGMAS * sqrt(box->gain_variance) ? box->gain : 0;
}

enum paint paint_of_change(const struct flame_changes *changes, const struct box_change *box)
{
	const double gain = gain_of(changes, box);
	const bool is_much = fabs(gain) >= MUCH_SHARE * (box->times[0] + fmax(gain, 0));

	if (gain > 0)
		return is_much ? PAINT_MUCH_MORE : PAINT_MORE;
	return gain == 0 ? PAINT_NOISE : is_much ? PAINT_MUCH_LESS : PAINT_LESS;
}

static void print_bounded(struct json *json, double value)
{
	json_fraction(json, NULL, isfinite(value) ? value : NAN);
}

void flame_changes_print_json(const struct flame_changes *changes, struct json *json)
{
	json_object(json, "rule");
	json_fraction(json, "gain_sigmas", GAIN_SIGMAS);
	json_fraction(json, "box_sigmas", BOX_SIGMAS);
	json_fraction(json, "box_share", BOX_SHARE);
	json_fraction(json, "much_share", MUCH_SHARE);
	json_fraction(json, "least_pace", changes->least_pace);
	json_fraction(json, "most_pace", changes->most_pace);
	json_fraction(json, "least_gain", changes->least_gain);
	json_end_object(json);
	json_array(json, "changes");
	vec_each(function, &changes->functions) {
		if (isnan(function->change.ratio)) {
			json_null(json, NULL);
			continue;
		}
		json_array(json, NULL);
		print_bounded(json, function->change.ratio);
		print_bounded(json, function->change.low);
		print_bounded(json, function->change.high);
		print_bounded(json, function->pace);
		json_end_array(json);
	}
	json_end_array(json);
}

void flame_changes_destroy(struct flame_changes *changes)
{
	vec_free(&changes->functions);
}
