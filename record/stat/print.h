/* stat's output, in perf's three layouts: the table, -x and -j. */
#pragma once

#include "base/out.h"
#include "record/stat/counts.h"

struct stat_printer {
	const struct stat_options *options;
	const struct counts *counts;
	struct out out;
	uint64_t intervals;
	double time; /* seconds since the start, for an interval */
};

void stat_print_interval(struct stat_printer *printer, uint64_t since_start_ns);
/* `usage` is the command's, or NULL. */
void stat_print_totals(struct stat_printer *printer, const struct rusage *usage);
void stat_printer_destroy(struct stat_printer *printer);
