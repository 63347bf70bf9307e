#include "record/stat/counts.h"

#include <math.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/stat/aggregation.h"

static void mean_add(struct mean *mean, double value)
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

/* What follows its PMU in "cpu_core/cycles/u". */
static const char *without_pmu(const struct event_spec *spec)
{
	return spec->pmu_kind == PMU_CORE ? strchr(spec->name, '/') ?: spec->name : spec->name;
}

/* A name such as uncore_imc/reads/ gives an event on each unit, and those make one sum. */
static uint32_t find_sum(const struct counts *counts, uint32_t event)
{
	const struct event_spec *spec = &counts->events->items[event];
	const bool merges =
		spec->pmu && (spec->pmu_kind != PMU_CORE || counts->options->merges_cores);

	for (uint32_t i = 0; merges && i < event; i++) {
		const struct event_spec *other = &counts->events->items[i];

		if (counts->shown_as.items[i] == i && other->pmu &&
		    equal(without_pmu(other), without_pmu(spec)) && other->scale == spec->scale &&
		    other->only_cgroup == spec->only_cgroup &&
		    counts->unsupported.items[i] == counts->unsupported.items[event] &&
		    !has_unit(counts, i, spec->pmu))
			return i;
	}
	return event;
}

/* "cpu_core/cycles/u" becomes "cycles:u". */
static void name_for_all_cores(struct event_spec *spec)
{
	const char *start = strchr(spec->name, '/'), *end = strrchr(spec->name, '/');

	if (spec->pmu_kind == PMU_CORE && start != end)
		event_spec_rename(spec, xformat("%.*s%s%s", (int)(end - start - 1), start + 1,
						end[1] ? ":" : "", end + 1));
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

void counts_lay_out(struct counts *counts)
{
	for (uint32_t event = 0; event < counts->events->count; event++) {
		uint32_t sum = find_sum(counts, event);

		vec_push(&counts->shown_as, sum);
	}
	if (counts->options->no_merge || counts->options->aggregation == AGGREGATE_CPU)
		show_units_apart(counts);
	for (uint32_t event = 0; event < counts->events->count; event++)
		if (counts->shown_as.items[event] != event)
			name_for_all_cores(&counts->events->items[counts->shown_as.items[event]]);
	vec_extend(&counts->paused, counts->events->count);
	topology_read(&counts->topology, &counts->host);
}

static uint32_t find_column(struct counts *counts, const struct counted_spot *spot)
{
	scoped(memory) char *label = aggregation_label(counts, spot);
	const enum aggregation aggregation = counts->options->aggregation;
	const bool is_its_own = aggregation == AGGREGATE_CPU || aggregation == AGGREGATE_THREAD;

	for (uint32_t i = 0; !is_its_own && i < counts->columns.count; i++)
		if (equal(counts->columns.items[i].label, label))
			return i;
	vec_push(&counts->columns, (struct stat_column){take(label)});
	vec_extend(&counts->rows,
		   counts->columns.count * counts_cgroups(counts) * counts->events->count);
	return (uint32_t)counts->columns.count - 1;
}

uint32_t counts_spot(struct counts *counts, int cpu, pid_t tid, const char *comm)
{
	const uint64_t key = (uint64_t)(uint32_t)cpu << 32 | (uint32_t)tid;
	struct counted_spot spot = {cpu, tid};

	if (table_get(&counts->spots_by_key, key) != TABLE_NONE)
		return table_get(&counts->spots_by_key, key);
	spot.comm = comm ? xstrdup(comm) : NULL;
	spot.column = find_column(counts, &spot);
	table_add(&counts->spots_by_key, key, (uint32_t)counts->spots.count);
	vec_push(&counts->spots, spot);
	vec_push(&counts->columns.items[spot.column].cpus, cpu);
	vec_extend(&counts->totals, counts->spots.count * counts->events->count);
	return (uint32_t)counts->spots.count - 1;
}

uint32_t counts_spread(const struct counts *counts, struct row_id id)
{
	const struct event_spec *events = counts->events->items;
	uint32_t spread = 0;

	if (events[id.event].tool == TOOL_DURATION)
		return id.column == 0;
	vec_each(cpu, &counts->columns.items[id.column].cpus) {
		bool counts_there = false;

		for (size_t i = id.event; i < counts->events->count && !counts_there; i++)
			counts_there = counts->shown_as.items[i] == id.event &&
				       (*cpu < 0 || event_spec_counts_on(&events[i], *cpu));
		spread += counts_there;
	}
	return spread;
}

static void scaled_count_add(struct scaled_count *sum, struct scaled_count more)
{
	sum->value += more.value;
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
}

void counts_credit(struct counts *counts, uint32_t spot, uint32_t cgroup, uint32_t event,
		   struct count gained)
{
	const bool scales = gained.running_ns && gained.running_ns < gained.enabled_ns &&
			    !counts->options->no_scale;
	const struct row_id id = {cgroup, counts->shown_as.items[event],
				  counts->spots.items[spot].column};
	const double factor = scales ? (double)gained.enabled_ns / (double)gained.running_ns : 1;

	if (counts->paused.items[event])
		return;
	count_add(&counts->totals.items[spot * counts->events->count + event], gained);
	scaled_count_add(&counts_row(counts, id)->now,
			 (struct scaled_count){(double)gained.value * factor, gained.enabled_ns,
					       gained.running_ns});
}

void counts_end_run(struct counts *counts, uint64_t elapsed_ns)
{
	mean_add(&counts->elapsed_ns, (double)elapsed_ns);
	if (counts->options->shows_runs)
		vec_push(&counts->runs_ns, elapsed_ns);
	vec_each(row, &counts->rows) {
		mean_add(&row->values, row->now.value);
		mean_add(&row->enabled, (double)row->now.enabled_ns);
		mean_add(&row->running, (double)row->now.running_ns);
		/* A reading's times can lag behind its value, by a whole interval. */
		row->counted |= row->now.running_ns > 0 || row->now.value > 0;
		scaled_count_add(&row->all, row->now);
		row->now = (struct scaled_count){};
	}
}

void counts_forget(struct counts *counts)
{
	counts->elapsed_ns = (struct mean){};
	vec_each(row, &counts->rows)
		*row = (struct stat_row){.all = row->all};
}

void counts_sum_intervals(struct counts *counts, uint64_t elapsed_ns)
{
	vec_each(row, &counts->rows)
		row->now = row->all;
	counts_end_run(counts, elapsed_ns);
}

void counts_destroy(struct counts *counts)
{
	vec_each(spot, &counts->spots)
		free(spot->comm);
	vec_each(column, &counts->columns) {
		free(column->label);
		vec_free(&column->cpus);
	}
	cgroups_destroy(&counts->cgroups);
	topology_destroy(&counts->topology);
	meta_destroy(&counts->host);
	table_destroy(&counts->spots_by_key);
	vec_free(&counts->spots);
	vec_free(&counts->columns);
	vec_free(&counts->rows);
	vec_free(&counts->totals);
	vec_free(&counts->unsupported);
	vec_free(&counts->paused);
	vec_free(&counts->shown_as);
	vec_free(&counts->runs_ns);
}
