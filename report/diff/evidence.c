#include "report/diff/evidence.h"

#include <math.h>

#include "base/cleanup.h"

/*
 * By slice, each cosine's mean over it. A slice is as wide as it weighs, so idle time counts for
 * nothing, and a row whose share is steady has no waves.
 */
static double *plan_waves(const uint64_t *periods, uint32_t slices, double total)
{
	double *cosines = xcalloc((size_t)slices * WAVES, sizeof(*cosines));
	double from = 0;

	for (size_t slice = 0; slice < slices; slice++) {
		const double half = (double)periods[slice] / total / 2;

		for (int wave = 0; half > 0 && wave < WAVES; wave++) {
			const double rate = M_PI * (wave + 1);

			cosines[slice * WAVES + wave] = M_SQRT2 * cos(rate * (from + half)) *
							sin(rate * half) / (rate * half);
		}
		from += 2 * half;
	}
	return cosines;
}

static void add_row(struct row_evidence *row, const struct slice_tally *cell,
		    const struct slice_tally *end, const double *cosines, double total)
{
	double waves[WAVES] = {}, sum = 0, squares = 0;
	uint64_t samples = 0;

	for (; cell < end; cell++) {
		const double period = (double)cell->tally.period;

		tally_add(&row->tally, cell->tally);
		squares += period * period / (double)MAX(cell->tally.samples, 1);
		samples += cell->tally.samples;
		sum += period;
		for (size_t wave = 0; wave < WAVES; wave++)
			waves[wave] += period * cosines[(size_t)cell->slice * WAVES + wave];
	}
	/* A wait that reaches over several slices is a sample in only one of them. */
	row->squares += fmax(squares, sum * sum / (double)MAX(samples, 1));
	row->run_squares += sum * sum;
	row->run_products += sum * total;
	for (size_t wave = 0; wave < WAVES; wave++) {
		row->wave_energy += waves[wave] * waves[wave] / WAVES;
		row->waves[wave] += (float)waves[wave];
	}
}

void evidence_add(struct side_evidence *evidence, const struct slice_tally *cells, size_t count,
		  uint32_t slices)
{
	scoped(memory) uint64_t *periods = xcalloc(slices, sizeof(*periods));
	struct tally sum = {};

	for (size_t i = 0; i < count; i++) {
		periods[cells[i].slice] += cells[i].tally.period;
		tally_add(&sum, cells[i].tally);
	}
	if (!sum.period)
		return;

	const double total = (double)sum.period;
	scoped(memory) double *cosines = plan_waves(periods, slices, total);

	evidence->runs++;
	tally_add(&evidence->total, sum);
	evidence->total_squares += total * total;
	vec_extend(&evidence->rows, (size_t)cells[count - 1].row + 1);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && cells[end].row == cells[first].row)
			end++;
		add_row(&evidence->rows.items[cells[first].row], cells + first, cells + end,
			cosines, total);
	}
}

void evidence_destroy(struct side_evidence *evidence)
{
	vec_free(&evidence->rows);
}
