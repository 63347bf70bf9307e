#include "record/stat/print.h"

#include <math.h>

#include "base/cleanup.h"
#include "base/json.h"
#include "record/stat/metrics.h"

#define METRIC_COLUMNS 38
#define INTERVALS_PER_HEADER 25

struct line {
	const char *absent; /* why there is no value, or NULL */
	double value, error_percent, running_percent;
	int decimals;
	const char *unit, *event, *cgroup;
	int cpu; /* -1: all */
	uint64_t running_ns;
	struct metric metric;
};

static struct line line_at(const struct stat_printer *printer, struct place place)
{
	const struct counts *counts = printer->counts;
	const struct event_spec *spec = &counts->events->items[place.event];
	const struct row *row = counts_row(counts, place);
	double scale = event_is_clock(spec) ? 1e-6 : spec->scale;

	return (struct line){
		.absent = counts->unsupported.items[place.event] ? "<not supported>" : row->counted ? NULL : "<not counted>",
		.value = row->values.value * scale,
		.error_percent = mean_error_percent(&row->values),
		.running_percent = row->running.value < row->enabled.value ? 100 * row->running.value / row->enabled.value : 100,
		.decimals = scale == floor(scale) ? 0 : 2,
		.unit = event_is_clock(spec) ? "msec" : spec->unit ?: "",
		.event = spec->name,
		.cgroup = counts->target->cgroups.count ? counts->target->cgroups.items[place.cgroup].name : NULL,
		.cpu = printer->options->per_cpu ? (int)counts->target->cpus.items[place.column] : -1,
		.running_ns = (uint64_t)row->running.value,
		.metric = metric_of(counts, place),
	};
}

static int unit_width(const struct counts *counts)
{
	size_t width = 0;

	vec_each(spec, counts->events)
		width = MAX(width, strlen(event_is_clock(spec) ? "msec" : spec->unit ?: ""));
	return (int)width;
}

static void print_table_line(struct stat_printer *printer, const struct line *line)
{
	struct out *out = &printer->out;

	if (printer->options->interval_ms)
		out_printf(out, "%16.9f ", printer->time);
	if (line->cpu >= 0)
		out_printf(out, "CPU%-4d ", line->cpu);
	if (line->absent)
		out_printf(out, "%18s ", line->absent);
	else if (printer->options->no_big_numbers)
		out_printf(out, "%18.*f ", line->decimals, line->value);
	else
		out_printf(out, "%'18.*f ", line->decimals, line->value);
	out_printf(out, "%-*s %-32s", unit_width(printer->counts), line->unit, line->event);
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

static void print_csv_line(struct stat_printer *printer, const struct line *line)
{
	const char *separator = printer->options->separator;
	struct out *out = &printer->out;

	if (printer->options->interval_ms)
		out_printf(out, "%.9f%s", printer->time, separator);
	if (line->cpu >= 0)
		out_printf(out, "CPU%d%s", line->cpu, separator);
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

/* With perf's spacing too, since people read it with grep. */
static void print_json_text(struct out *out, const char *key, const char *text)
{
	out_printf(out, "\"%s\" : ", key);
	json_string(&(struct json){out}, NULL, text);
	out_str(out, ", ");
}

static void print_json_line(struct stat_printer *printer, const struct line *line)
{
	scoped(memory) char *value = xformat("%f", line->value);
	struct out *out = &printer->out;

	out_char(out, '{');
	if (printer->options->interval_ms)
		out_printf(out, "\"interval\" : %.9f, ", printer->time);
	if (line->cpu >= 0)
		out_printf(out, "\"cpu\" : \"%d\", ", line->cpu);
	out_printf(out, "\"counter-value\" : \"%s\", ", line->absent ?: value);
	print_json_text(out, "unit", line->unit);
	print_json_text(out, "event", line->event);
	if (line->cgroup)
		print_json_text(out, "cgroup", line->cgroup);
	if (printer->options->runs != 1)
		out_printf(out, "\"variance\" : %.2f, ", line->error_percent);
	out_str(out, "\"event-runtime\" : ");
	out_u64(out, line->running_ns, 0);
	out_printf(
		out,
		", \"pcnt-running\" : %.2f, \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"}\n",
		line->running_percent, line->metric.value, line->metric.unit ?: "");
}

static bool is_table(const struct stat_options *options)
{
	return !options->json && !options->separator;
}

static bool is_shown(const struct stat_printer *printer, struct place place)
{
	const struct event_spec *spec = &printer->counts->events->items[place.event];
	const struct target *target = printer->counts->target;

	return printer->counts->shown_as.items[place.event] == place.event &&
	       (!spec->only_cgroup ||
		spec->only_cgroup == target->cgroups.items[place.cgroup].id) &&
	       (!printer->options->per_cpu ||
		event_spec_counts_on(spec, (int)target->cpus.items[place.column]));
}

static void print_lines(struct stat_printer *printer)
{
	const struct counts *counts = printer->counts;
	struct place place;

	for (place.cgroup = 0; place.cgroup < counts->cgroups; place.cgroup++) {
		for (place.event = 0; place.event < counts->events->count; place.event++) {
			for (place.column = 0; place.column < counts->columns; place.column++) {
				struct line line = line_at(printer, place);

				if (!is_shown(printer, place))
					continue;
				if (printer->options->json)
					print_json_line(printer, &line);
				else if (printer->options->separator)
					print_csv_line(printer, &line);
				else
					print_table_line(printer, &line);
			}
		}
	}
}

void stat_print_interval(struct stat_printer *printer, uint64_t since_start_ns)
{
	printer->time = (double)since_start_ns / NS_PER_S;
	if (printer->intervals++ % INTERVALS_PER_HEADER == 0 && is_table(printer->options))
		out_printf(&printer->out, "#           time %s            counts %*s events\n",
			   printer->options->per_cpu ? "cpu    " : "", unit_width(printer->counts),
			   "unit");
	print_lines(printer);
	out_flush(&printer->out);
}

static void print_title(struct stat_printer *printer)
{
	const struct target_options *target = &printer->options->target;
	struct out *out = &printer->out;

	out_printf(out, "\n Performance counter stats for %s'",
		   target->pids	  ? "process id "
		   : target->tids ? "thread id "
				  : "");
	vec_each(id, &printer->options->program_ids)
		out_printf(out, "%s%u",
			   id == printer->options->program_ids.items ? "BPF program(s) " : ",",
			   *id);
	if (target->pids || target->tids)
		out_str(out, target->pids ?: target->tids);
	else if (target->user)
		out_printf(out, "user %s", target->user);
	else if (target->cpus)
		out_printf(out, "CPU(s) %s", target->cpus);
	else if (printer->counts->target->kind == TARGET_CPUS &&
		 !printer->options->program_ids.count)
		out_str(out, "system wide");
	for (char *const *word = target->command;
	     printer->counts->target->kind == TARGET_COMMAND && *word; word++) {
		out_str(out, word == target->command ? "" : " ");
		out_safe_str(out, *word);
	}
	out_char(out, '\'');
	if (printer->counts->elapsed_ns.runs > 1)
		out_printf(out, " (%.0f runs)", printer->counts->elapsed_ns.runs);
	out_str(out, ":\n\n");
}

static void print_times(struct out *out, const struct mean *elapsed_ns, const struct rusage *usage)
{
	double seconds = elapsed_ns->value / NS_PER_S, error = mean_error(elapsed_ns) / NS_PER_S;

	if (elapsed_ns->runs > 1) {
		/* Two digits more than the error makes doubtful. */
		int decimals = error > 0 ? (int)fmax(0, fmin(9, 2 - floor(log10(error)))) : 9;

		out_printf(out, "\n %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n",
			   decimals, seconds, decimals, error, mean_error_percent(elapsed_ns));
		return;
	}
	out_printf(out, "\n %17.9f seconds time elapsed\n\n", seconds);
	if (usage)
		out_printf(out, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
			   (double)usage->ru_utime.tv_sec + (double)usage->ru_utime.tv_usec / 1e6,
			   (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec / 1e6);
}

void stat_print_totals(struct stat_printer *printer, const struct rusage *usage)
{
	if (is_table(printer->options))
		print_title(printer);
	print_lines(printer);
	if (is_table(printer->options))
		print_times(&printer->out, &printer->counts->elapsed_ns, usage);
}

void stat_printer_destroy(struct stat_printer *printer)
{
	out_destroy(&printer->out);
}
