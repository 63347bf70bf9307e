/* A line for each row. */
#include <math.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "record/stat/aggregation.h"
#include "record/stat/metrics.h"
#include "record/stat/print.h"

#define METRIC_COLUMNS 38
#define COMM_COLUMNS 16

struct stat_line {
	const char *absent; /* why there is no value, or NULL */
	double value, error_percent, running_percent;
	int decimals;
	const char *unit, *event, *cgroup;
	uint64_t running_ns;
	struct metric metric;
};

static const char *unit_of(const struct event_spec *spec)
{
	return event_is_clock(spec) ? "msec" : spec->unit ?: "";
}

static struct stat_line line_at(const struct counts *counts, struct row_id id)
{
	const struct event_spec *spec = &counts->events->items[id.event];
	const struct stat_row *row = counts_row(counts, id);
	const struct metric metric = metric_of(counts, id);
	double scale = event_is_clock(spec) ? 1e-6 : spec->scale;

	return (struct stat_line){
		.absent = counts->unsupported.items[id.event] ? "<not supported>"
			  : row->counted		      ? NULL
							      : "<not counted>",
		.value = row->values.value * scale,
		.error_percent = mean_error_percent(&row->values),
		.running_percent = row->running.value < row->enabled.value
					   ? 100 * row->running.value / row->enabled.value
					   : 100,
		.decimals = scale == floor(scale) ? 0 : 2,
		.unit = unit_of(spec),
		.event = spec->name,
		.cgroup = counts->cgroups.count ? counts->cgroups.items[id.cgroup].name : NULL,
		.running_ns = (uint64_t)row->running.value,
		.metric = metric.unit && isfinite(metric.value) ? metric : (struct metric){},
	};
}

int stat_unit_width(const struct counts *counts)
{
	size_t width = strlen("unit");

	vec_each(spec, counts->events)
		width = MAX(width, strlen(unit_of(spec)));
	return (int)width;
}

void stat_print_json_text(struct out *out, const char *key, const char *text)
{
	json_string(&(struct json){out}, NULL, key);
	out_str(out, " : ");
	json_string(&(struct json){out}, NULL, text);
}

static void print_json_member(struct out *out, const char *key, const char *text)
{
	stat_print_json_text(out, key, text);
	out_str(out, ", ");
}

static void print_field(struct out *out, const char *text, const char *separator)
{
	scoped(out) struct out field = {};

	out_safe_str(&field, text);
	out_hide_separator(&field, separator);
	out_printf(out, "%s%s", out_text(&field), separator);
}

static void print_table_label(struct out *out, enum aggregation aggregation, const char *label)
{
	/* A thread's id starts in the same place, however long its name is. */
	const ptrdiff_t indent = aggregation == AGGREGATE_THREAD
					 ? MAX(COMM_COLUMNS - (strrchr(label, '-') - label), 0)
					 : 0;
	const ptrdiff_t overhang = aggregation == AGGREGATE_THREAD
					   ? MAX(strrchr(label, '-') - label - COMM_COLUMNS, 0)
					   : 0;

	out_repeat(out, ' ', indent);
	out_safe_str(out, label);
	out_repeat(out, ' ',
		   aggregation_kinds[aggregation].width + overhang - indent -
			   (ptrdiff_t)strlen(label));
	out_char(out, ' ');
}

static void print_time(struct stat_printer *printer)
{
	const struct stat_options *options = printer->options;

	if (!printer->is_interval && options->sums_intervals && options->separator &&
	    !options->no_summary_column)
		out_printf(&printer->out, "summary%s", options->separator);
	else if (printer->is_interval && options->json)
		out_printf(&printer->out, "\"interval\" : %.9f, ", printer->time);
	else if (printer->is_interval)
		out_printf(&printer->out, "%*.9f%s", options->separator ? 0 : 16, printer->time,
			   options->separator ?: " ");
}

void stat_print_start(struct stat_printer *printer, struct row_id id)
{
	const struct stat_options *options = printer->options;
	const enum aggregation aggregation = options->aggregation;
	const char *label = printer->counts->columns.items[id.column].label;
	struct out *out = &printer->out;

	out_str(out, options->json ? "{" : "");
	print_time(printer);
	if (aggregation == AGGREGATE_ALL)
		return;
	if (options->json)
		print_json_member(out, aggregation_kinds[aggregation].name,
				  label + (aggregation == AGGREGATE_CPU ? strlen("CPU") : 0));
	else if (options->separator)
		print_field(out, label, options->separator);
	else
		print_table_label(out, aggregation, label);
	if (aggregation_has_parts(aggregation))
		out_printf(out, "%s%*u%s", options->json ? "\"aggregate-number\" : " : "", stat_prints_table(options) ? 4 : 0,
			   counts_spread(printer->counts, id), options->json ? ", " : options->separator ?: " ");
}

static void print_table_line(struct stat_printer *printer, const struct stat_line *line)
{
	struct out *out = &printer->out;

	if (line->absent)
		out_printf(out, "%18s ", line->absent);
	else if (printer->options->no_big_numbers)
		out_printf(out, "%18.*f ", line->decimals, line->value);
	else
		out_printf(out, "%'18.*f ", line->decimals, line->value);
	out_printf(out, "%-*s %-32s", stat_unit_width(printer->counts), line->unit, line->event);
	if (line->cgroup) {
		out_char(out, ' ');
		out_safe_str(out, line->cgroup);
		out_repeat(out, ' ', 16 - (ptrdiff_t)strlen(line->cgroup));
	}
	if (!line->metric.unit)
		out_repeat(out, ' ', METRIC_COLUMNS);
	else if (line->metric.is_percent)
		out_printf(out, " # %7.2f%% %-26s", line->metric.value, line->metric.unit);
	else
		out_printf(out, " # %*.*f%*s %-26s", 5 + line->metric.decimals,
			   line->metric.decimals, line->metric.value, 3 - line->metric.decimals, "",
			   line->metric.unit);
	if (line->error_percent > 0)
		out_printf(out, "  ( +-%6.2f%% )", line->error_percent);
	if (line->running_percent < 100)
		out_printf(out, "  (%.2f%%)", line->running_percent);
	out_char(out, '\n');
}

static void print_csv_line(struct stat_printer *printer, const struct stat_line *line)
{
	const char *separator = printer->options->separator;
	struct out *out = &printer->out;

	if (line->absent)
		out_str(out, line->absent);
	else
		out_printf(out, "%.*f", line->decimals, line->value);
	out_printf(out, "%s%s%s%s%s", separator, line->unit, separator, line->event, separator);
	if (line->cgroup) {
		out_safe_str(out, line->cgroup);
		out_str(out, separator);
	}
	if (printer->options->runs != 1)
		out_printf(out, "%.2f%%%s", line->error_percent, separator);
	out_u64(out, line->running_ns, 0);
	out_printf(out, "%s%.2f%s", separator, line->running_percent, separator);
	if (line->metric.unit)
		out_printf(out, "%.*f", line->metric.decimals, line->metric.value);
	out_printf(out, "%s%s\n", separator, line->metric.unit ?: "");
}

static void print_json_line(struct stat_printer *printer, const struct stat_line *line)
{
	scoped(memory) char *value = xformat("%f", line->value);
	struct out *out = &printer->out;

	out_printf(out, "\"counter-value\" : \"%s\", ", line->absent ?: value);
	print_json_member(out, "unit", line->unit);
	print_json_member(out, "event", line->event);
	if (line->cgroup)
		print_json_member(out, "cgroup", line->cgroup);
	if (printer->options->runs != 1)
		out_printf(out, "\"variance\" : %.2f, ", line->error_percent);
	out_str(out, "\"event-runtime\" : ");
	out_u64(out, line->running_ns, 0);
	out_printf(
		out,
		", \"pcnt-running\" : %.2f, \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"}\n",
		line->running_percent, line->metric.value, line->metric.unit ?: "");
}

bool stat_shows(const struct stat_printer *printer, struct row_id id)
{
	const struct counts *counts = printer->counts;
	const struct event_spec *spec = &counts->events->items[id.event];

	return counts->shown_as.items[id.event] == id.event &&
	       (!spec->only_cgroup || spec->only_cgroup == counts->cgroups.items[id.cgroup].id) &&
	       (printer->options->aggregation == AGGREGATE_ALL || counts_spread(counts, id)) &&
	       (!printer->hides_idle || counts_row(counts, id)->values.value > 0);
}

static void print_line(struct stat_printer *printer, struct row_id id)
{
	const struct stat_line line = line_at(printer->counts, id);

	stat_print_start(printer, id);
	(printer->options->json	       ? print_json_line
	 : printer->options->separator ? print_csv_line
				       : print_table_line)(printer, &line);
}

void stat_print_lines(struct stat_printer *printer)
{
	const struct counts *counts = printer->counts;
	const uint32_t columns = (uint32_t)counts->columns.count,
		       events = (uint32_t)counts->events->count;
	const bool by_column = aggregation_has_parts(printer->options->aggregation);

	for (uint32_t cgroup = 0; cgroup < counts_cgroups(counts); cgroup++) {
		for (size_t i = 0; i < (size_t)columns * events; i++) {
			const struct row_id id = {cgroup,
						  (uint32_t)(by_column ? i % events : i / columns),
						  (uint32_t)(by_column ? i / events : i % columns)};

			if (stat_shows(printer, id))
				print_line(printer, id);
		}
	}
}
