/* stat's output, in perf's three layouts: the table, -x and -j. */
#pragma once

#include "base/out.h"
#include "record/stat/counts.h"

struct stat_printer {
	const struct stat_options *options;
	const struct counts *counts;
	struct out out;
	uint64_t intervals;
	bool is_interval; /* what is being printed */
	double time;	  /* then: seconds since the start */
	bool hides_idle;  /* rows of 0 */
};

void stat_print_interval(struct stat_printer *printer, uint64_t since_start_ns);
/* `title` says what was counted, and is NULL after intervals. `usage` is the command's, or NULL. */
void stat_print_totals(struct stat_printer *printer, const char *title, const struct rusage *usage);
void stat_printer_destroy(struct stat_printer *printer);

static inline bool stat_prints_table(const struct stat_options *options)
{
	return !options->json && !options->separator;
}

/* lines.c */
/* Does this row have a line? */
bool stat_shows(const struct stat_printer *printer, struct row_id id);
/* What says whose line it is: the time, and the column. */
void stat_print_start(struct stat_printer *printer, struct row_id id);
/* With perf's spacing too, since people read it with grep. */
void stat_print_json_text(struct out *out, const char *key, const char *text);
int stat_unit_width(const struct counts *counts);
void stat_print_lines(struct stat_printer *printer);

/* metric_table.c: --metric-only, which has a line for each column and cgroup. */
void stat_print_metric_headings(struct stat_printer *printer);
void stat_print_metrics(struct stat_printer *printer);
