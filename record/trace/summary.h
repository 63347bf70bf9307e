/* The sums of the kernel's tallies, by group and call. */
#pragma once

#include "base/table.h"
#include "record/trace/syscalls.h"
#include "record/trace/trace.h"

struct detail {
	uint32_t detail;
	uint64_t calls;
};

struct call_sum {
	char name[32];
	uint64_t calls, errors, total_ns, min_ns, max_ns;
	long double squares;
	VEC(struct detail) details;
};

struct call_group {
	uint64_t id, calls, named_ns;
	char comm[17];
	VEC(struct call_sum) sums;
};

struct call_summary {
	const struct trace_options *options;
	struct syscalls *syscalls;
	VEC(struct call_group) groups;
	struct table by_id;
	uint64_t calls;
};

struct call_ledger {
	uint64_t filtered, lost;
};

void call_summary_add(struct call_summary *summary, const struct tally_key *key,
		      const struct call_tally *tally);
/* The standard error of the mean, as a percentage of the mean. */
double call_sum_deviation(const struct call_sum *sum);
/* To within 1 part in 32. The details must be sorted. */
uint64_t call_sum_percentile_ns(const struct call_sum *sum, uint32_t percent);
void call_summary_sort(struct call_summary *summary);
/* Leaves it empty, and ready for more. */
void call_summary_destroy(struct call_summary *summary);

/* summary_print.c */
void call_summary_print(struct call_summary *summary, struct call_ledger ledger, struct out *out);
