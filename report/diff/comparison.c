#include "report/diff/comparison.h"

#include "base/cleanup.h"

#define NAMELESS_LABEL "[unknown]"

struct row_reading comparison_read(const struct event_comparison *comparison, uint32_t row,
				   size_t side)
{
	const struct side *base = comparison->sides.items, *own = &base[side];
	const struct tally tally = own->evidence.rows.items[row].tally;
	const uint64_t base_period = base->evidence.rows.items[row].tally.period;
	struct row_reading reading = {
		.tally = tally,
		.share = own->evidence.runs ? percent_of(tally.period, own->whole.period) : NAN,
		.time = mean_period(own, tally.period),
		.delta = NAN,
		.ratio = NAN,
		.change = {NAN, NAN, NAN},
		.cost = NAN};

	if (!is_judged(comparison, side))
		return reading;

	const double base_share = percent_of(base_period, base->whole.period);

	reading.delta = reading.share - base_share;
	reading.ratio = reading.time / mean_period(base, base_period);
	reading.change = own->judgement.rows.items[row].change;
	reading.cost =
		100 * own->judgement.rows.items[row].gain / mean_period(base, base->all.period);
	return reading;
}

struct ranked_row {
	double value;
	uint64_t weight;
	uint32_t row;
};

COMPARISON(by_rank, struct ranked_row)
{
	return COMPARE(b->value, a->value) ?: COMPARE(b->weight, a->weight)
						      ?: COMPARE(a->row, b->row);
}

static double rank_of(const struct event_comparison *comparison, const struct diff_options *options,
		      uint32_t row)
{
	const struct row_reading reading = comparison_read(comparison, row, options->order);

	if (!is_judged(comparison, options->order))
		return 0;
	if (options->computation == COMPUTE_RATIO)
		return isfinite(reading.ratio) ? reading.ratio : 0;
	return options->computation == COMPUTE_DELTA ? reading.delta : fabs(reading.delta);
}

void comparison_judge(struct event_comparison *comparison, const struct diff_options *options,
		      double risk)
{
	struct side *sides = comparison->sides.items;
	scoped(memory) VEC(struct ranked_row) ranks = {};

	for (size_t side = 0; side < comparison->sides.count; side++) {
		if (!is_judged(comparison, side))
			continue;
		noise_judge(&sides[side].judgement, &sides->evidence, &sides[side].evidence, risk);
		sides[side].chosen_change =
			noise_judge_total(&sides->chosen, &sides[side].chosen, risk);
	}
	for (uint32_t row = 0; row < comparison->rows.count; row++) {
		const struct tally base = sides->evidence.rows.items[row].tally;
		uint64_t weight = base.period;

		for (size_t side = 1; options->order && side < comparison->sides.count; side++)
			weight += sides[side].evidence.rows.items[row].tally.period;
		if (comparison->rows.items[row].place.is_chosen &&
		    (base.samples || !options->baseline_only))
			vec_push(&ranks, (struct ranked_row){rank_of(comparison, options, row),
							     weight, row});
	}
	vec_sort(&ranks, by_rank);
	vec_each(rank, &ranks)
		vec_push(&comparison->shown, rank->row);
}

struct diff_column diff_first_column(const struct diff *diff)
{
	vec_each(comparison, &diff->comparisons)
		for (size_t side = 1; side < comparison->sides.count; side++)
			if (is_judged(comparison, side))
				return (struct diff_column){comparison, side};
	return (struct diff_column){diff->comparisons.items, 1};
}

/* The sort keys print a profile's places, so a row is dressed as one. */
struct stand_in {
	struct binary binary;
	struct site site;
	struct place place;
};

static struct key_value dress(struct stand_in *stand_in, const struct diff_row *row)
{
	*stand_in =
		(struct stand_in){.binary.short_name = row->place.binary,
				  .site = {.binary = row->place.binary ? &stand_in->binary : NULL,
					   .function = row->place.function,
					   .is_kernel = row->place.is_kernel},
				  .place.site = &stand_in->site};
	return (struct key_value){&row->task, &stand_in->place, &row->place.source};
}

void row_print_key(const struct diff_row *row, const struct sort_key *key, struct out *out)
{
	static const struct name nameless = {.length = sizeof(NAMELESS_LABEL) - 1,
					     .text = NAMELESS_LABEL,
					     .raw = NAMELESS_LABEL};
	struct stand_in stand_in;
	const struct key_value value = dress(&stand_in, row);

	stand_in.site.function = row->place.function ?: &nameless;
	key->print(out, value);
}

void row_print_key_json(const struct diff_row *row, const struct sort_key *key, struct json *json)
{
	struct stand_in stand_in;

	key->json(json, dress(&stand_in, row));
}

void comparison_destroy(struct event_comparison *comparison)
{
	vec_each(side, &comparison->sides) {
		evidence_destroy(&side->evidence);
		judgement_destroy(&side->judgement);
	}
	vec_free(&comparison->sides);
	vec_free(&comparison->events);
	vec_free(&comparison->rows);
	vec_free(&comparison->shown);
}
