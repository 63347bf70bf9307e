/* What stands around the lines: the title, the headings and the times. */
#include "record/stat/print.h"

#include <math.h>

#include "record/stat/aggregation.h"

#define INTERVALS_PER_HEADER 25
#define PERCENT_PER_MARK 5
#define MOST_MARKS 60

static void print_rows(struct stat_printer *printer)
{
	(printer->options->metrics_only ? stat_print_metrics : stat_print_lines)(printer);
}

void stat_print_interval(struct stat_printer *printer, uint64_t since_start_ns)
{
	const struct stat_options *options = printer->options;
	const bool is_table = stat_prints_table(options);
	const bool has_heading =
		is_table ? options->clears_screen || printer->intervals % INTERVALS_PER_HEADER == 0
			 : !printer->intervals;

	printer->intervals++;
	if (options->quiet)
		return;
	printer->is_interval = true;
	printer->time = (double)since_start_ns / NS_PER_S;
	if (options->clears_screen)
		out_str(&printer->out, "\033[H\033[2J");
	if (has_heading && options->metrics_only)
		stat_print_metric_headings(printer);
	else if (has_heading && is_table)
		out_printf(&printer->out, "#           time %s            counts %*s events\n",
			   aggregation_kinds[options->aggregation].heading,
			   stat_unit_width(printer->counts), "unit");
	print_rows(printer);
	out_flush(&printer->out);
}

static void print_runs(struct out *out, const struct counts *counts, int decimals)
{
	const double mean = counts->elapsed_ns.value / NS_PER_S;
	const int indent = 18 - 2 - decimals;

	out_printf(out, "%*s# Table of individual measurements:\n", indent, "");
	vec_each(run_ns, &counts->runs_ns) {
		const double seconds = (double)*run_ns / NS_PER_S;

		out_printf(out, " %17.*f (%+.*f) ", decimals, seconds, decimals, seconds - mean);
		out_repeat(out, '#',
			   1 + (ptrdiff_t)fmin(MOST_MARKS, fabs(100 * (seconds - mean) / seconds) /
								   PERCENT_PER_MARK));
		out_char(out, '\n');
	}
	out_printf(out, "\n%*s# Final result:\n", indent, "");
}

static void print_times(struct out *out, const struct counts *counts, const struct rusage *usage)
{
	const struct mean *elapsed_ns = &counts->elapsed_ns;
	double seconds = elapsed_ns->value / NS_PER_S, error = mean_error(elapsed_ns) / NS_PER_S;

	if (elapsed_ns->runs > 1) {
		/* Two digits more than the error makes doubtful. */
		int decimals = error > 0 ? (int)fmax(0, fmin(9, 2 - floor(log10(error)))) : 9;

		out_char(out, '\n');
		if (counts->runs_ns.count)
			print_runs(out, counts, decimals);
		out_printf(out, " %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", decimals,
			   seconds, decimals, error, mean_error_percent(elapsed_ns));
		return;
	}
	out_printf(out, "\n %17.9f seconds time elapsed\n\n", seconds);
	if (usage)
		out_printf(out, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
			   (double)usage->ru_utime.tv_sec + (double)usage->ru_utime.tv_usec / 1e6,
			   (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec / 1e6);
}

void stat_print_totals(struct stat_printer *printer, const char *title, const struct rusage *usage)
{
	const bool is_table = stat_prints_table(printer->options);
	struct out *out = &printer->out;

	if (printer->options->quiet)
		return;
	printer->is_interval = false;
	if (is_table && title) {
		out_str(out, "\n Performance counter stats for ");
		out_safe_str(out, title);
		if (printer->counts->elapsed_ns.runs > 1)
			out_printf(out, " (%.0f runs)", printer->counts->elapsed_ns.runs);
		out_str(out, ":\n\n");
	}
	if (printer->options->metrics_only && (title || is_table))
		stat_print_metric_headings(printer);
	print_rows(printer);
	if (is_table)
		print_times(out, printer->counts, usage);
}

void stat_printer_destroy(struct stat_printer *printer)
{
	out_destroy(&printer->out);
}
