#include "record/stat/counts.h"

#include <math.h>

void mean_add(struct mean *mean, double value)
{
	double distance = value - mean->value;

	mean->runs++;
	mean->value += distance / mean->runs;
	mean->squares += distance * (value - mean->value);
}

double mean_error(const struct mean *mean)
{
	return mean->runs < 2 ? 0 : sqrt(mean->squares / (mean->runs - 1) / mean->runs);
}

double mean_error_percent(const struct mean *mean)
{
	return mean->value > 0 ? 100 * mean_error(mean) / mean->value : 0;
}

void counts_end_run(struct counts *counts, uint64_t elapsed_ns)
{
	mean_add(&counts->elapsed_ns, (double)elapsed_ns);
	vec_each(row, &counts->rows) {
		mean_add(&row->values, row->value);
		mean_add(&row->enabled, (double)row->enabled_ns);
		mean_add(&row->running, (double)row->running_ns);
		row->counted |= row->running_ns > 0;
		row->value = 0;
		row->enabled_ns = row->running_ns = 0;
	}
}

void counts_forget(struct counts *counts)
{
	counts->elapsed_ns = (struct mean){};
	vec_each(row, &counts->rows)
		*row = (struct row){};
}

void counts_destroy(struct counts *counts)
{
	vec_free(&counts->rows);
	vec_free(&counts->unsupported);
}
