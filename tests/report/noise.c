/* diff's statistics on simulated recordings, where the truth is known. */
#include "report/diff/noise.h"

#include "tests/support/check.h"
#include "tests/support/random.h"

#define ROWS 40
#define SLICES 64
#define TRIALS 100
#define SLOWED 0 /* the row that has a fifth of the time */

struct simulation {
	uint32_t runs;
	double slowdown; /* of SLOWED, after */
	double length;	 /* of the recordings after */
	uint32_t burst;	 /* so many samples in a row are of one function */
	bool periods_vary;
	double busiest; /* a run meets a machine that is up to so much slower, and not alike for all
			 */
};

struct outcome {
	uint32_t caught, blamed, covered, totals;
};

static double random_fraction(uint64_t *seed)
{
	return (double)(random_next(seed) >> 11) / 0x1p53;
}

/* Returns the total, of which the others share four fifths as Zipf has it. */
static double weigh_rows(double bounds[ROWS], double slowdown, double machine)
{
	const double harmonic_sum = 3.278543;
	double sum = 0;

	for (int row = 0; row < ROWS; row++) {
		const double sensitivity = 0.6 + 0.2 * (row % 5);

		sum += (row == SLOWED ? 0.2 * slowdown : 0.8 / (row + 1) / harmonic_sum) *
		       pow(machine, sensitivity);
		bounds[row] = sum;
	}
	return sum;
}

static void simulate_run(struct side_evidence *side, const struct simulation *simulation,
			 bool is_after, uint64_t *seed)
{
	scoped(memory) struct slice_tally *cells = xcalloc((size_t)ROWS * SLICES, sizeof(*cells));
	double bounds[ROWS];
	const double total = weigh_rows(bounds, is_after ? simulation->slowdown : 1,
					1 + simulation->busiest * random_fraction(seed));
	const uint32_t samples =
		(uint32_t)(10000 * total * (is_after ? simulation->length : 1) / simulation->runs);
	uint32_t row = 0;
	size_t count = 0;

	for (uint32_t i = 0; i < samples; i++) {
		const uint32_t slice = i * SLICES / samples;

		if (i % simulation->burst == 0) {
			const double draw = random_fraction(seed) * total;

			for (row = 0; bounds[row] < draw;)
				row++;
		}

		struct slice_tally *cell = &cells[row * SLICES + slice];
		const bool is_heavy = simulation->periods_vary && !random_below(seed, 20);

		*cell = (struct slice_tally){row, slice, cell->tally};
		tally_add(&cell->tally, (struct tally){1, is_heavy ? 30000 : 1000});
	}
	for (size_t i = 0; i < (size_t)ROWS * SLICES; i++)
		if (cells[i].tally.samples)
			cells[count++] = cells[i];
	evidence_add(side, cells, count, SLICES);
	vec_extend(&side->rows, ROWS);
}

static struct outcome simulate(struct simulation simulation)
{
	struct outcome outcome = {};
	uint64_t seed = 1;

	simulation.runs = simulation.runs ?: 1;
	simulation.burst = simulation.burst ?: 1;
	simulation.length = simulation.length > 0 ? simulation.length : 1;
	for (int trial = 0; trial < TRIALS; trial++) {
		scoped(evidence) struct side_evidence before = {.duration_ns = NAN};
		scoped(evidence) struct side_evidence after = {.duration_ns = NAN};
		scoped(judgement) struct judgement judgement = {};
		bool blames = false;

		for (uint32_t run = 0; run < simulation.runs; run++) {
			simulate_run(&before, &simulation, false, &seed);
			simulate_run(&after, &simulation, true, &seed);
		}
		noise_judge(&judgement, &before, &after, 0.05);
		for (size_t row = 0; row < ROWS; row++)
			blames |= (row != SLOWED || simulation.slowdown == 1) &&
				  is_significant(judgement.rows.items[row].change);

		const struct time_change change = judgement.rows.items[SLOWED].change;

		outcome.blamed += blames;
		outcome.caught += change.low > 1;
		outcome.covered +=
			change.low <= simulation.slowdown && simulation.slowdown <= change.high;
		outcome.totals += is_significant(judgement.total);
	}
	return outcome;
}

Test(noise, bounds_are_those_of_the_tables)
{
	cr_expect_float_eq(student_bound(0.05, INFINITY), 1.959964, 1e-5);
	cr_expect_float_eq(student_bound(1e-9, INFINITY), 6.109410, 1e-5);
	cr_expect_float_eq(student_bound(0.05, 8), 2.306, 0.01);
	cr_expect_float_eq(student_bound(0.001, 30), 3.646, 0.01);
	cr_expect_geq(student_bound(0.01, 2), 9.925);
}

Test(noise, a_program_is_like_itself)
{
	static const struct simulation cases[] = {
		{.slowdown = 1},
		{.slowdown = 1, .length = 0.05},
		{.slowdown = 1, .burst = 20},
		{.slowdown = 1, .periods_vary = true},
		{.slowdown = 1, .busiest = 0.6},
		{.slowdown = 1, .busiest = 0.6, .runs = 4},
	};

	array_each(each, cases) {
		const struct outcome outcome = simulate(*each);

		cr_expect_leq(outcome.blamed, 5, "case %td: %u", each - cases, outcome.blamed);
		cr_expect_leq(outcome.totals, 10, "case %td: %u", each - cases, outcome.totals);
	}
}

Test(noise, a_fifth_made_a_quarter_slower_is_caught_and_nothing_else_is_blamed)
{
	static const struct simulation cases[] = {
		{.slowdown = 1.25},
		{.slowdown = 1.25, .runs = 5},
		{.slowdown = 1.25, .runs = 8, .busiest = 0.6},
		{.slowdown = 1.5, .length = 0.5},
		{.slowdown = 10},
	};

	array_each(each, cases) {
		const struct outcome outcome = simulate(*each);

		cr_expect_geq(outcome.caught, 95, "case %td: %u", each - cases, outcome.caught);
		cr_expect_geq(outcome.covered, 95, "case %td: %u", each - cases, outcome.covered);
		cr_expect_leq(outcome.blamed, 5, "case %td: %u", each - cases, outcome.blamed);
	}
}

Test(noise, only_several_recordings_show_that_everything_is_slower)
{
	cr_expect_eq(simulate((struct simulation){.slowdown = 1, .length = 1.3}).totals, 0);
	cr_expect_geq(simulate((struct simulation){4, 1, 1.3, .busiest = 0.05}).totals, 95);
}
