/* --metric-only: a line for each column and cgroup, with the ratios of all the events. */
#include <math.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/stat/aggregation.h"
#include "record/stat/metrics.h"
#include "record/stat/print.h"

#define LEAST_WIDTH 20

/* To be freed. NULL if the event has no ratio. */
static char *heading_of(const struct counts *counts, uint32_t event)
{
	const struct event_spec *spec = &counts->events->items[event];
	const struct metric metric = metric_of(counts, (struct row_id){.event = event});
	bool has_other_cores = false;

	if (!metric.unit || metric.is_rate || counts->shown_as.items[event] != event)
		return NULL;
	if (starts_with(metric.unit, "of all"))
		return xformat("%s %s", spec->name, metric.unit);
	vec_each(other, counts->events)
		has_other_cores |= spec->has_cpus && other->has_cpus &&
				   other->pmu_kind == PMU_CORE &&
				   !event_spec_has_pmu(other, spec->pmu);
	return has_other_cores && !counts->options->merges_cores
		       ? xformat("%s %s", spec->pmu, metric.unit)
		       : xstrdup(metric.unit);
}

static void print_cell(struct stat_printer *printer, const char *heading, const char *text)
{
	const struct stat_options *options = printer->options;

	if (options->json)
		stat_print_json_text(&printer->out, heading, text);
	else
		out_printf(&printer->out, "%*s%s",
			   options->separator ? 0 : (int)MAX(strlen(heading), LEAST_WIDTH), text,
			   options->separator ?: " ");
}

void stat_print_metric_headings(struct stat_printer *printer)
{
	const struct stat_options *options = printer->options;
	const struct aggregation_kind *kind = &aggregation_kinds[options->aggregation];
	const char *const starts[] = {printer->is_interval ? "time" : "", kind->name,
				      aggregation_has_parts(options->aggregation) ? "cpus" : ""};

	if (options->json)
		return;
	array_each(start, starts)
		if (options->separator && **start)
			out_printf(&printer->out, "%s%s", *start, options->separator);
	if (!options->separator)
		out_printf(&printer->out, "%s%-*s", printer->is_interval ? "#           time " : "",
			   kind->width + (kind->width > 0), kind->heading);
	if (printer->counts->cgroups.count)
		print_cell(printer, "cgroup", "cgroup");
	for (uint32_t event = 0; event < printer->counts->events->count; event++) {
		scoped(memory) char *heading = heading_of(printer->counts, event);

		if (heading)
			print_cell(printer, heading, heading);
	}
	out_char(&printer->out, '\n');
}

static void print_line(struct stat_printer *printer, struct row_id id)
{
	const struct counts *counts = printer->counts;
	const bool json = printer->options->json;
	bool has_cells = counts->cgroups.count > 0;

	stat_print_start(printer, id);
	if (has_cells) {
		scoped(out) struct out name = {};

		out_safe_str(&name, counts->cgroups.items[id.cgroup].name);
		print_cell(printer, "cgroup", out_text(&name));
	}
	for (id.event = 0; id.event < counts->events->count; id.event++) {
		scoped(memory) char *heading = heading_of(counts, id.event);
		const struct metric metric = metric_of(counts, id);
		scoped(memory) char *text = xformat(
			"%.*f%s", metric.decimals, metric.value,
			metric.is_percent && stat_prints_table(printer->options) ? "%" : "");

		if (!heading)
			continue;
		out_str(&printer->out, json && has_cells ? ", " : "");
		print_cell(printer, heading, metric.unit && isfinite(metric.value) ? text : "");
		has_cells = true;
	}
	out_str(&printer->out, !json ? "\n" : has_cells ? "}\n" : "\"metric-value\" : \"none\"}\n");
}

void stat_print_metrics(struct stat_printer *printer)
{
	const struct counts *counts = printer->counts;

	for (struct row_id id = {}; id.cgroup < counts_cgroups(counts); id.cgroup++) {
		for (id.column = 0; id.column < counts->columns.count; id.column++) {
			for (id.event = 0;
			     id.event < counts->events->count && !stat_shows(printer, id);)
				id.event++;
			if (id.event < counts->events->count)
				print_line(printer, id);
		}
	}
}
