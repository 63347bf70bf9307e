#include "report/diff/noise.h"

#include <math.h>

#include "base/cleanup.h"

/*
 * Runs differ in ways that none of them shows, such as where their memory lies and which interrupts
 * they meet. So with one recording a side, a row is taken to vary at least this many times as much
 * as independent samples would, and besides by this share of the total. Both shrink with more
 * recordings, which show it. They were chosen on real runs: tests/bench/diff checks them.
 */
#define LEAST_DISPERSION 3
#define DISTURBANCE 0.002
/* The slices can't tell a long stretch of new work from a burst, so they may blur a row by no more
 * than this share of its side's total. It is less for one that a side lacks altogether. */
#define WIDEST_BLUR 0.03
#define WIDEST_BLUR_OF_NEW 0.01
/* A row whose waves are this alike on both sides, and which has this share of each, follows the
 * program's own schedule. */
#define SCHEDULE_CORRELATION 0.8
#define SCHEDULE_SHARE 0.01
/* With fewer on its heavier side, a row's counts are too far from normal. */
#define FEWEST_SAMPLES 10
#define HEAVIEST_SHARE 0.2
/* A row with this share of both sides leaves too little to be held against. */
#define WHOLE_SHARE 0.9

/* A witness is a row with enough samples on both sides to tell of the drift. */
#define WITNESS_SAMPLES 20
#define FEWEST_WITNESSES 3
/* However large it is, a witness counts as if it might be off by this much. */
#define WITNESS_DOUBT 0.03
#define OUTLIER_SIGMAS 3
#define OUTLIER_RATIO 4
/* More scatter than this among the witnesses is no longer put down to the machine. */
#define MOST_SCATTER 0.2
/* A busy machine slows some code more than other code. This is the standard deviation of how much
 * of the drift a row follows, around 1, until its recordings tell more. */
#define SENSITIVITY_DOUBT 0.4
#define NORMAL_QUARTILE 0.6745
#define BISECTIONS 24

/* A row on one side, as the mean of its recordings. */
struct amount {
	double time, total;
	double step;	  /* what a sample adds to `time` */
	double mean_step; /* the same, of all the side's samples */
};

/* A row's variance, as a multiple of what independent samples would have. */
struct dispersion {
	double factor, freedom;
};

/* How a row varies from one recording of a side to the next, along with the rest. */
struct response {
	double sensitivity, variance; /* the power of the drift that it follows, and of that */
	struct dispersion left;	      /* around that line */
};

struct witness {
	uint32_t row;
	double shift, variance; /* of the logarithm of its ratio */
	bool is_outlier;
};

struct inquiry {
	const struct side_evidence *sides[2];
	double risk_per_weight, least_dispersion, disturbance;
	VEC(struct witness) witnesses;
	bool *is_outlier; /* by row */
	double steady[2]; /* by side: the time of all but the outliers */
	uint64_t steady_samples[2];
	double anchor; /* the ratio of a row that follows none of the drift */
	/* Of the witnesses' shifts, beyond their samples' noise: as it seems, and as it may be. */
	double scatter, most_scatter;
	bool is_unanimous; /* the witnesses are enough, and agree well enough, to be believed */
};

static void inquiry_destroy(struct inquiry *inquiry)
{
	vec_free(&inquiry->witnesses);
	free(inquiry->is_outlier);
}

static double square(double value)
{
	return value * value;
}

static double clamp(double value, double low, double high)
{
	return fmin(fmax(value, low), high);
}

/* Newton's method on the logarithm of the tail, which is concave, so it closes in from above. */
static double normal_bound(double chance)
{
	double z = sqrt(-2 * log(chance));

	for (int step = 0; step < 4; step++) {
		const double tail = erfc(z / M_SQRT2);

		z += log(tail / chance) * tail / (sqrt(M_2_PI) * exp(-z * z / 2));
	}
	return z;
}

/* Wallace's approximation. */
double student_bound(double chance, double freedom)
{
	const double z = normal_bound(chance);

	if (isinf(freedom))
		return z;
	return sqrt(freedom * expm1(square(z * (8 * freedom + 3) / (8 * freedom + 1)) / freedom));
}

static struct amount amount_of(const struct side_evidence *side, size_t index)
{
	const struct row_evidence *row = &side->rows.items[index];
	const double runs = side->runs, period = (double)row->tally.period;
	const double total = (double)side->total.period / runs;
	const double mean_step = total / (double)side->total.samples;

	return (struct amount){period / runs, total,
			       period > 0 ? row->squares / period / runs : mean_step, mean_step};
}

static bool follows_schedule(const struct inquiry *inquiry, size_t index)
{
	const float *one = inquiry->sides[0]->rows.items[index].waves,
		    *other = inquiry->sides[1]->rows.items[index].waves;
	double product = 0, energies[2] = {};

	array_each(side, inquiry->sides)
		if ((double)(*side)->rows.items[index].tally.period <
		    SCHEDULE_SHARE * (double)(*side)->total.period)
			return false;
	for (size_t i = 0; i < WAVES; i++) {
		product += (double)one[i] * other[i];
		energies[0] += square(one[i]);
		energies[1] += square(other[i]);
	}
	return product > SCHEDULE_CORRELATION * sqrt(energies[0] * energies[1]);
}

/* A regression of the row on the rest, both relative to their side's mean, from a prior of 1. */
static struct response response_of(const struct inquiry *inquiry, size_t index)
{
	double own = 0, mixed = 0, others = 0, repeats = 0;

	array_each(each, inquiry->sides) {
		const struct side_evidence *side = *each;
		const struct row_evidence *row = &side->rows.items[index];
		const struct amount amount = amount_of(side, index);
		const double runs = side->runs, rest = amount.total - amount.time;

		if (side->runs == 1 || !(amount.time > 0 && rest > 0))
			continue;

		const double variance =
			runs * (amount.step / amount.time + amount.mean_step / rest);
		const double products = row->run_products - row->run_squares;
		const double rest_squares = side->total_squares - row->run_products - products;

		own += (row->run_squares / square(amount.time) - runs) / variance;
		mixed += (products / (amount.time * rest) - runs) / variance;
		others += (rest_squares / square(rest) - runs) / variance;
		repeats += runs - 1;
	}

	const double prior = inquiry->least_dispersion / square(SENSITIVITY_DOUBT);
	const double slope = (prior + mixed) / (prior + others);
	const double freedom = repeats - others / (prior + others);
	const double misfit = own - 2 * slope * mixed + square(slope) * others;
	const struct dispersion left = {repeats ? misfit / fmax(freedom, 1) : 0, fmax(freedom, 1)};

	return (struct response){
		slope,
		fmin(square(SENSITIVITY_DOUBT),
		     fmax(left.factor, inquiry->least_dispersion) / (prior + others)),
		left};
}

static struct dispersion dispersion_along(const struct inquiry *inquiry, size_t index)
{
	const bool is_on_both = inquiry->sides[0]->rows.items[index].tally.samples &&
				inquiry->sides[1]->rows.items[index].tally.samples;
	const double widest = is_on_both ? WIDEST_BLUR : WIDEST_BLUR_OF_NEW;
	double independent = 0, blur = 0, waves = 0;

	array_each(each, inquiry->sides) {
		const struct side_evidence *side = *each;
		const struct row_evidence *row = &side->rows.items[index];
		const double period = (double)row->tally.period;
		const double variance = row->squares * (1 - period / (double)side->total.period);

		if (!(variance > 0))
			continue;
		/* In samples, so that each side weighs as much as it knows. */
		const double unit = square(row->squares / period);

		independent += variance / unit;
		blur += fmin(row->wave_energy, square(widest) * side->total_squares) / unit;
		waves += WAVES * side->runs;
	}
	return (struct dispersion){
		waves && !follows_schedule(inquiry, index) ? blur / independent : 0, waves};
}

/* The largest of three: the least that we assume, the one along the recordings, and the one between
 * them. Only what it has beyond the first is an estimate, which gives Satterthwaite's freedom. */
static struct dispersion dispersion_of(const struct inquiry *inquiry, size_t index,
				       struct dispersion between)
{
	const struct dispersion along = dispersion_along(inquiry, index);
	const struct dispersion most = between.factor > along.factor ? between : along;
	const double least = inquiry->least_dispersion;

	if (most.factor <= least)
		return (struct dispersion){least, INFINITY};
	return (struct dispersion){most.factor,
				   most.freedom * square(most.factor / (most.factor - least))};
}

COMPARISON(by_shift, struct witness)
{
	return COMPARE(a->shift, b->shift) ?: COMPARE(a->row, b->row);
}

static void find_witnesses(struct inquiry *inquiry)
{
	for (uint32_t i = 0; i < inquiry->sides[0]->rows.count; i++) {
		const struct amount a = amount_of(inquiry->sides[0], i),
				    b = amount_of(inquiry->sides[1], i);

		if (a.time >= WITNESS_SAMPLES * a.step && b.time >= WITNESS_SAMPLES * b.step)
			vec_push(&inquiry->witnesses,
				 (struct witness){i, log(b.time / a.time),
						  a.step / a.time + b.step / b.time});
	}
	vec_sort(&inquiry->witnesses, by_shift);
}

static double weight_of(const struct witness *witness)
{
	return 1 / (witness->variance + square(WITNESS_DOUBT));
}

/* Where the witnesses are split about evenly, those that moved least are believed. */
static double median_shift(const struct inquiry *inquiry)
{
	double all = 0, below = 0, low = 0, high = 0;

	vec_each(witness, &inquiry->witnesses)
		all += weight_of(witness);
	vec_each(witness, &inquiry->witnesses) {
		low = below <= 0.4 * all ? witness->shift : low;
		high = below <= 0.6 * all ? witness->shift : high;
		below += weight_of(witness);
	}
	return clamp(0, low, high);
}

/* The witnesses that moved by about as much. */
struct party {
	size_t count;
	double share; /* of the side where they have more */
};

static struct party party_at(const struct inquiry *inquiry, double shift)
{
	double shares[2] = {};
	size_t count = 0;

	vec_each(witness, &inquiry->witnesses) {
		if (square(witness->shift - shift) * weight_of(witness) > square(OUTLIER_SIGMAS))
			continue;
		count++;
		for (size_t side = 0; side < 2; side++) {
			const struct amount amount = amount_of(inquiry->sides[side], witness->row);

			shares[side] += amount.time / amount.total;
		}
	}
	return (struct party){count, fmax(shares[0], shares[1])};
}

/* A row that grew has most of a short side's samples, and so most of the median's weight. It must
 * not outvote several that agree, and that are most of the program on either side. */
static double central_shift(const struct inquiry *inquiry)
{
	double centre = median_shift(inquiry);
	struct party best = {.share = 0.5};

	if (party_at(inquiry, centre).count >= FEWEST_WITNESSES)
		return centre;
	vec_each(witness, &inquiry->witnesses) {
		const struct party party = party_at(inquiry, witness->shift);

		if (party.count >= FEWEST_WITNESSES && party.share > best.share) {
			best = party;
			centre = witness->shift;
		}
	}
	return centre;
}

/* The least scatter that puts half of the witnesses within their quartiles. */
static double rough_scatter(const struct inquiry *inquiry, double centre)
{
	double low = 0, high = MOST_SCATTER;

	for (int step = 0; step < BISECTIONS; step++) {
		const double scatter = (low + high) / 2;
		double balance = 0;

		vec_each(witness, &inquiry->witnesses)
			balance += copysign(
				weight_of(witness),
				NORMAL_QUARTILE * sqrt(witness->variance + square(scatter)) -
					fabs(witness->shift - centre));
		*(balance >= 0 ? &high : &low) = scatter;
	}
	return low;
}

/* The scatter at which the steady witnesses' chi-square is `wanted`, as Paule and Mandel fit it. */
static double fit_scatter(const struct inquiry *inquiry, double wanted)
{
	double low = 0, high = 1;

	for (int step = 0; step < BISECTIONS; step++) {
		const double scatter = (low + high) / 2;
		double weights = 0, sum = 0, squares = 0;

		vec_each(witness, &inquiry->witnesses) {
			const double weight =
				witness->is_outlier ? 0 : 1 / (witness->variance + square(scatter));

			weights += weight;
			sum += weight * witness->shift;
			squares += weight * square(witness->shift);
		}
		*(squares - square(sum) / weights <= wanted ? &high : &low) = scatter;
	}
	return low;
}

/* Returns how many witnesses are left. */
static size_t set_outliers_aside(struct inquiry *inquiry, double centre)
{
	const double rough =
		inquiry->witnesses.count >= FEWEST_WITNESSES ? rough_scatter(inquiry, centre) : 0;
	size_t left = 0;

	vec_each(witness, &inquiry->witnesses) {
		witness->is_outlier = inquiry->is_outlier[witness->row] =
			fabs(witness->shift - centre) >
			OUTLIER_SIGMAS * sqrt(witness->variance + square(rough));
		left += !witness->is_outlier;
	}
	for (size_t i = 0; i < inquiry->sides[0]->rows.count; i++) {
		const struct amount a = amount_of(inquiry->sides[0], i),
				    b = amount_of(inquiry->sides[1], i);
		const double expected = a.time * exp(centre);

		/* Such as a function that is new or gone, and so is no witness. */
		inquiry->is_outlier[i] |=
			fmax(b.time / b.step, a.time / a.step) >= WITNESS_SAMPLES &&
			fmax(expected, b.time) > OUTLIER_RATIO * fmin(expected, b.time);
		for (size_t side = 0; side < 2 && !inquiry->is_outlier[i]; side++) {
			inquiry->steady[side] += side ? b.time : a.time;
			inquiry->steady_samples[side] +=
				inquiry->sides[side]->rows.items[i].tally.samples;
		}
	}
	return left;
}

static void measure_drift(struct inquiry *inquiry)
{
	const double centre = central_shift(inquiry);
	const double lengths = length_ratio(inquiry->sides[0], inquiry->sides[1]);
	const bool by_length = inquiry->witnesses.count >= FEWEST_WITNESSES &&
			       fabs(log(lengths) - centre) < fabs(centre);

	inquiry->anchor = by_length ? lengths : 1;
	vec_each(witness, &inquiry->witnesses)
		witness->shift -= (response_of(inquiry, witness->row).sensitivity - 1) *
				  (centre - log(inquiry->anchor));

	const size_t count = set_outliers_aside(inquiry, centre);

	if (count < FEWEST_WITNESSES)
		return;

	const double freedom = (double)count - 1, scatter = fit_scatter(inquiry, freedom);

	inquiry->is_unanimous = scatter <= MOST_SCATTER;
	inquiry->scatter = fmin(scatter, MOST_SCATTER);
	/* They may have looked more alike than they are: this chi-square is a sigma too low. */
	inquiry->most_scatter = fit_scatter(inquiry, freedom * exp(-sqrt(2 / freedom)));
}

/* What a row is held against: the other steady rows, or all the others if those are too little. */
static void find_rest(const struct inquiry *inquiry, size_t index, const struct amount amounts[2],
		      double rest[2])
{
	const double least_share = 0.2;
	bool is_enough = true;

	for (size_t side = 0; side < 2; side++) {
		rest[side] = inquiry->steady[side] -
			     (inquiry->is_outlier[index] ? 0 : amounts[side].time);
		is_enough &=
			rest[side] > least_share * (amounts[side].total - amounts[side].time) ||
			/* By their own samples: those of an outlier may be long waits. */
			rest[side] * (double)inquiry->steady_samples[side] >
				10 * WITNESS_SAMPLES * inquiry->steady[side];
	}
	for (size_t side = 0; side < 2; side++)
		rest[side] = fmax(is_enough ? rest[side] : amounts[side].total - amounts[side].time,
				  amounts[side].mean_step);
}

/* The risk is shared out by this, so neither a long tail nor one giant costs a large row much. */
static double weight_of_row(const struct inquiry *inquiry, size_t index)
{
	const struct amount a = amount_of(inquiry->sides[0], index),
			    b = amount_of(inquiry->sides[1], index);

	return square(fmin((a.time / a.total + b.time / b.total) / 2, HEAVIEST_SHARE));
}

/* What the ratio of an unchanged row would be, without the noise of its own samples. */
struct expectation {
	double least, most;
	double variance; /* of their logarithms */
};

static struct expectation expect(const struct inquiry *inquiry, struct response response,
				 double drift)
{
	const double shift = log(drift / inquiry->anchor);
	const double ratio = inquiry->anchor * exp(response.sensitivity * shift);
	const double variance = square(inquiry->scatter);

	/* Then the rest may be what has changed, and only a row's own time can tell. */
	if (!inquiry->is_unanimous)
		return (struct expectation){fmin(ratio, inquiry->anchor),
					    fmax(ratio, inquiry->anchor), variance};
	return (struct expectation){ratio, ratio,
				    fmax(variance, fmin(square(shift) * response.variance,
							square(inquiry->most_scatter)))};
}

static struct finding judge_row(const struct inquiry *inquiry, size_t index)
{
	const struct amount amounts[2] = {amount_of(inquiry->sides[0], index),
					  amount_of(inquiry->sides[1], index)};
	const struct amount a = amounts[0], b = amounts[1];
	const double ratio = b.time / a.time, product = a.time * b.time;
	double rest[2];

	if (isnan(ratio))
		return (struct finding){{NAN, NAN, NAN}, 0};
	find_rest(inquiry, index, amounts, rest);

	const struct response response = response_of(inquiry, index);
	const struct expectation expected = expect(inquiry, response, rest[1] / rest[0]);
	const struct dispersion dispersion = dispersion_of(inquiry, index, response.left);
	const double bound = student_bound(inquiry->risk_per_weight * weight_of_row(inquiry, index),
					   dispersion.freedom);
	/* Wilson's interval: the r for which (b - r a)^2 is at most bound^2 r spread. */
	const double independent = a.time * b.step + b.time * a.step +
				   product * (a.mean_step / rest[0] + b.mean_step / rest[1]);
	const double spread =
		fmax(dispersion.factor * independent, independent + product * expected.variance) +
		square(inquiry->disturbance) * a.total * b.total;
	const double half = square(bound) * spread / 2;
	const double root = product + half + sqrt(half * (half + 2 * product));
	const double explained = clamp(ratio, expected.least, expected.most);
	struct time_change change = {ratio / explained, 0, INFINITY};

	if (b.time >= FEWEST_SAMPLES * b.step)
		change.low = square(b.time) / root / expected.most;
	if (a.time >= FEWEST_SAMPLES * a.step)
		change.high = root / square(a.time) / expected.least;
	return (struct finding){change, b.time / explained - a.time};
}

/* Welch's test on the recordings' totals, which are no more exact than one sample. */
struct time_change noise_judge_total(const struct side_evidence *before,
				     const struct side_evidence *after, double risk)
{
	double means[2], variance = 0, doubt = 0;
	bool has_repeats = true;

	for (size_t i = 0; i < 2; i++) {
		const struct side_evidence *side = i ? after : before;
		const double runs = side->runs;

		means[i] = (double)side->total.period / runs;
		has_repeats &= side->runs > 1;
		if (side->runs == 1)
			continue;

		const double part =
			fmax((side->total_squares / runs / square(means[i]) - 1) / (runs - 1),
			     runs / square((double)side->total.samples));

		variance += part;
		doubt += square(part) / (runs - 1);
	}

	const double ratio = means[1] / means[0];

	if (!has_repeats)
		return (struct time_change){ratio, NAN, NAN};

	const double factor = exp(student_bound(risk, square(variance) / doubt) * sqrt(variance));

	return (struct time_change){ratio, ratio / factor, ratio * factor};
}

/* A row that is nearly the whole program has changed if the total has. */
static struct finding judge_as_whole(const struct inquiry *inquiry, size_t index,
				     struct time_change total, struct finding otherwise)
{
	const struct amount a = amount_of(inquiry->sides[0], index),
			    b = amount_of(inquiry->sides[1], index);
	const double ratio = b.time / a.time;

	if (is_significant(otherwise.change) || !is_significant(total) ||
	    fmin(a.time / a.total, b.time / b.total) < WHOLE_SHARE ||
	    !isnan(length_ratio(inquiry->sides[0], inquiry->sides[1])) || inquiry->is_unanimous)
		return otherwise;
	return (struct finding){
		{ratio, ratio * total.low / total.ratio, ratio * total.high / total.ratio},
		b.time - a.time};
}

void noise_judge(struct judgement *judgement, const struct side_evidence *before,
		 const struct side_evidence *after, double risk)
{
	const double unseen = 1 / sqrt(before->runs + after->runs - 1);
	scoped(inquiry) struct inquiry inquiry = {
		.sides = {before, after},
		.is_outlier = xcalloc(before->rows.count, sizeof(bool)),
		.least_dispersion = 1 + (LEAST_DISPERSION - 1) * unseen,
		.disturbance = DISTURBANCE * unseen};
	double weights = 0;

	for (size_t i = 0; i < before->rows.count; i++)
		weights += weight_of_row(&inquiry, i);
	inquiry.risk_per_weight = risk / weights;
	find_witnesses(&inquiry);
	measure_drift(&inquiry);
	judgement->total = noise_judge_total(before, after, risk);
	judgement->is_unanimous = inquiry.is_unanimous;
	judgement->drift = inquiry.witnesses.count > 1 && inquiry.steady[0] > 0
				   ? inquiry.steady[1] / inquiry.steady[0]
				   : NAN;
	for (size_t i = 0; i < before->rows.count; i++)
		vec_push(&judgement->rows,
			 judge_as_whole(&inquiry, i, judgement->total, judge_row(&inquiry, i)));
}

void judgement_destroy(struct judgement *judgement)
{
	vec_free(&judgement->rows);
}
