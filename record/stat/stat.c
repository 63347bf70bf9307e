#include "record/stat/stat.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/stat/gauges.h"
#include "record/stat/print.h"
#include "record/target/proc.h"

struct run {
	struct target *target;
	struct gauges *gauges;
	struct stat_printer *printer;
	uint64_t start_ns, collected_ns;
};

static struct sift_error *start(struct run *run)
{
	uint64_t delay_ms = run->target->options->delay_ms;

	if (delay_ms) {
		TRY(target_start(run->target));
		target_sleep(run->target, clock_ns(CLOCK_MONOTONIC) + delay_ms * NS_PER_MS);
	}
	TRY(gauges_start(run->gauges));
	run->start_ns = run->collected_ns = clock_ns(CLOCK_MONOTONIC);
	return delay_ms ? NULL : target_start(run->target);
}

static struct sift_error *collect(struct run *run)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	TRY(gauges_collect(run->gauges));
	counts_end_run(run->gauges->counts, now - run->collected_ns);
	run->collected_ns = now;
	return NULL;
}

static struct sift_error *count_in_intervals(struct run *run, const struct stat_options *options)
{
	uint64_t interval_ns = options->interval_ms * NS_PER_MS;

	do {
		uint64_t passed = (run->collected_ns - run->start_ns) / interval_ns;

		target_sleep(run->target, run->start_ns + (passed + 1) * interval_ns);
		TRY(collect(run));
		stat_print_interval(run->printer, run->collected_ns - run->start_ns);
		counts_forget(run->gauges->counts);
	} while (target_is_running(run->target) &&
		 run->printer->intervals != options->max_intervals && !run->printer->out.errnum);
	return NULL;
}

static bool is_last_run(const struct stat_options *options, const struct counts *counts)
{
	return counts->target->interrupted || counts->elapsed_ns.runs == (double)options->runs ||
	       options->interval_ms;
}

static struct sift_error *run_once(struct stat_options *options, struct counts *counts,
				   struct stat_printer *printer, bool *last, int *exit_status)
{
	/* The next run's command is not to inherit the limits that this run raises. */
	scoped(limits) struct limits given = proc_limits();
	scoped(target) struct target target = {};
	scoped(gauges) struct gauges gauges = {};
	struct run run = {&target, &gauges, printer};

	TRY(target_open(&target, &options->target));
	counts->target = &target;
	if (!counts->columns)
		TRY(gauges_prepare(options, counts));
	TRY(gauges_open(&gauges, options, counts));
	TRY(start(&run));
	if (!options->interval_ms)
		target_sleep(&target, UINT64_MAX);
	TRY(options->interval_ms ? count_in_intervals(&run, options) : collect(&run));
	*exit_status = target_finish(&target);
	*last = is_last_run(options, counts);
	if (*last && !options->interval_ms)
		stat_print_totals(printer,
				  target.kind == TARGET_COMMAND ? &target.workload.usage : NULL);
	counts->target = NULL;
	TRY(out_finish(&printer->out));
	return shared_check(&gauges.shared);
}

struct sift_error *stat_run(struct stat_options *options, int *exit_status)
{
	scoped(counts) struct counts counts = {.events = &options->events};
	scoped(stat_printer) struct stat_printer printer = {options, &counts};

	out_open(&printer.out, options->output_fd);
	for (bool last = false; !last;)
		TRY(run_once(options, &counts, &printer, &last, exit_status));
	return NULL;
}
