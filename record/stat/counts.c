#include "record/stat/counts.h"

#include <math.h>

#include "base/text.h"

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

static bool has_unit(const struct counts *counts, uint32_t sum, const char *pmu)
{
	for (size_t i = sum; i < counts->shown_as.count; i++)
		if (counts->shown_as.items[i] == sum &&
		    event_spec_has_pmu(&counts->events->items[i], pmu))
			return true;
	return false;
}

/* A name such as uncore_imc/reads/ gives an event on each unit, and those make one sum. */
static uint32_t find_sum(const struct counts *counts, uint32_t event)
{
	const struct event_spec *spec = &counts->events->items[event];

	for (uint32_t i = 0; spec->pmu && spec->pmu_kind != PMU_CORE && i < event; i++) {
		const struct event_spec *other = &counts->events->items[i];

		if (counts->shown_as.items[i] == i && other->pmu &&
		    equal(other->name, spec->name) && other->scale == spec->scale &&
		    other->only_cgroup == spec->only_cgroup &&
		    counts->unsupported.items[i] == counts->unsupported.items[event] &&
		    !has_unit(counts, i, spec->pmu))
			return i;
	}
	return event;
}

static void name_after_unit(struct event_spec *spec)
{
	const char *terms = strchr(spec->name, '/');

	event_spec_rename(spec, terms ? xformat("%s%s", spec->pmu, terms)
				      : xformat("%s/%s/", spec->pmu, spec->name));
}

static void show_units_apart(struct counts *counts)
{
	uint32_t *shown_as = counts->shown_as.items;

	for (uint32_t sum = 0; sum < counts->shown_as.count; sum++) {
		bool is_sum = false;

		for (uint32_t i = sum + 1; i < counts->shown_as.count; i++) {
			if (shown_as[i] != sum)
				continue;
			name_after_unit(&counts->events->items[i]);
			shown_as[i] = i;
			is_sum = true;
		}
		if (is_sum)
			name_after_unit(&counts->events->items[sum]);
	}
}

void counts_lay_out(struct counts *counts, bool per_cpu)
{
	for (uint32_t event = 0; event < counts->events->count; event++) {
		uint32_t sum = find_sum(counts, event);

		vec_push(&counts->shown_as, sum);
	}
	if (per_cpu)
		show_units_apart(counts);
	counts->cgroups = (uint32_t)MAX(counts->target->cgroups.count, 1);
	counts->columns = per_cpu ? (uint32_t)counts->target->cpus.count : 1;
	vec_extend(&counts->rows,
		   (size_t)counts->cgroups * counts->columns * counts->events->count);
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
	vec_free(&counts->shown_as);
}
