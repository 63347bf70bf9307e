/* The course of counting. */
#include "record/stat/stat.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "record/stat/gauges.h"
#include "record/stat/metrics.h"
#include "record/stat/print.h"
#include "record/stat/store.h"
#include "record/target/proc.h"
#include "record/target/remote.h"

/* What lasts through all the runs. */
struct stat_session {
	struct stat_options *options;
	struct counts counts;
	struct stat_printer printer;
	struct count_store store;
	struct remote remote;
};

/* One run. */
struct counting {
	struct stat_session *session;
	struct target *target;
	struct gauges *gauges;
	uint64_t start_ns, collected_ns;
};

static void stat_session_destroy(struct stat_session *session)
{
	remote_destroy(&session->remote);
	count_store_destroy(&session->store);
	stat_printer_destroy(&session->printer);
	counts_destroy(&session->counts);
}

/* The counters go on, as shared ones must, but what they gain counts for nothing. */
static struct sift_error *switch_events(struct counting *run, const char *name, bool enable)
{
	struct counts *counts = &run->session->counts;
	const struct remarks *remarks = &counts->options->target.remarks;
	bool is_known = false;

	TRY(gauges_collect(run->gauges));
	for (size_t i = 0; i < counts->events->count; i++) {
		if (name && !equal(name, counts->events->items[i].name))
			continue;
		counts->paused.items[i] = !enable;
		is_known = true;
	}
	if (name && !is_known)
		remark(remarks, "--control: there is no event '%s'. 'evlist' lists them", name);
	else
		remark(remarks, "%s %s", name ?: "Events", enable ? "enabled" : "disabled");
	return NULL;
}

static struct sift_error *obey(struct counting *run, struct remote_command command)
{
	const struct stat_options *options = run->session->options;

	if (command.verb == REMOTE_ENABLE || command.verb == REMOTE_DISABLE)
		return switch_events(run, command.argument, command.verb == REMOTE_ENABLE);
	if (command.verb == REMOTE_SNAPSHOT || command.verb == REMOTE_UNKNOWN)
		remark(&options->target.remarks, "--control: stat obeys only enable [EVENT], "
						 "disable [EVENT], evlist, ping and stop");
	run->target->interrupted |= command.verb == REMOTE_STOP;
	vec_each(spec, &options->events)
		if (command.verb == REMOTE_EVLIST)
			remark(&options->target.remarks, "%s", spec->name);
	return NULL;
}

/* Until then, or the end of the run. */
static struct sift_error *wait_until(struct counting *run, uint64_t until_ns)
{
	struct remote *remote = &run->session->remote;
	struct remote_command command;

	while (target_is_running(run->target) && clock_ns(CLOCK_MONOTONIC) < until_ns) {
		struct pollfd fds[] = {{}, {remote_fd(remote), POLLIN}};

		target_wait(run->target, fds, ARRAY_SIZE(fds), until_ns);
		while (fds[1].revents && remote_next(remote, &command)) {
			TRY(obey(run, command));
			remote_acknowledge(remote);
		}
	}
	return NULL;
}

static struct sift_error *start(struct counting *run)
{
	const uint64_t delay_ms = run->target->options->delay_ms;
	const bool sleeps = delay_ms && delay_ms != ENDLESS_DELAY_MS;

	if (sleeps) {
		TRY(target_start(run->target));
		target_sleep(run->target, clock_ns(CLOCK_MONOTONIC) + delay_ms * NS_PER_MS);
	}
	vec_each(is_paused, &run->session->counts.paused)
		*is_paused = delay_ms == ENDLESS_DELAY_MS;
	if (delay_ms == ENDLESS_DELAY_MS)
		remark(&run->target->options->remarks, "Events disabled");
	TRY(gauges_start(run->gauges));
	run->start_ns = run->collected_ns = clock_ns(CLOCK_MONOTONIC);
	return sleeps ? NULL : target_start(run->target);
}

static struct sift_error *collect(struct counting *run)
{
	struct stat_session *session = run->session;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	TRY(gauges_collect(run->gauges));
	counts_end_run(&session->counts, now - run->collected_ns);
	run->collected_ns = now;
	return session->options->recording ? count_store_add(&session->store, now - run->start_ns)
					   : NULL;
}

static struct sift_error *count_in_intervals(struct counting *run)
{
	const struct stat_options *options = run->session->options;
	struct stat_printer *printer = &run->session->printer;
	uint64_t interval_ns = options->interval_ms * NS_PER_MS;

	do {
		uint64_t passed = (run->collected_ns - run->start_ns) / interval_ns;

		TRY(wait_until(run, run->start_ns + (passed + 1) * interval_ns));
		TRY(collect(run));
		stat_print_interval(printer, run->collected_ns - run->start_ns);
		counts_forget(&run->session->counts);
	} while (target_is_running(run->target) && printer->intervals != options->max_intervals &&
		 !printer->out.errnum);
	if (options->sums_intervals)
		counts_sum_intervals(&run->session->counts, run->collected_ns - run->start_ns);
	return NULL;
}

static void write_title(const struct stat_options *options, const struct target *target,
			struct out *out)
{
	const struct target_options *asked = &options->target;

	out_printf(out, "%s'", asked->pids ? "process id " : asked->tids ? "thread id " : "");
	vec_each(id, &options->program_ids)
		out_printf(out, "%s%u", id == options->program_ids.items ? "BPF program(s) " : ",",
			   *id);
	if (asked->pids || asked->tids)
		out_str(out, asked->pids ?: asked->tids);
	else if (asked->user)
		out_printf(out, "user %s", asked->user);
	else if (asked->cpus)
		out_printf(out, "CPU(s) %s", asked->cpus);
	else if (target->kind != TARGET_COMMAND && !options->program_ids.count)
		out_str(out, "system wide");
	for (char *const *word = asked->command; target->kind == TARGET_COMMAND && *word; word++)
		out_printf(out, "%s%s", word == asked->command ? "" : " ", *word);
	out_char(out, '\'');
}

/* The user's own shell command, which is not counted. */
static struct sift_error *run_aside(const char *option, const char *command)
{
	char *const words[] = {"/bin/sh", "-c", (char *)command, NULL};
	scoped(workload) struct workload shell = {};

	if (!command)
		return NULL;
	TRY(workload_fork(&shell, words, STREAMS_OURS));
	TRY(workload_start(&shell));
	workload_wait(&shell);
	return shell.status
		       ? error_new("the command of %s ended with status %d", option, shell.status)
		       : NULL;
}

static void tell_if_no_metrics(const struct counts *counts)
{
	for (struct row_id id = {}; id.event < counts->events->count; id.event++)
		if (metric_of(counts, id).unit && !metric_of(counts, id).is_rate)
			return;
	remark(&counts->options->target.remarks,
	       "--metric-only has nothing to show: ratios need hardware events, such as cycles "
	       "with instructions");
}

static struct sift_error *open_gauges(struct stat_session *session, struct target *target,
				      struct gauges *gauges)
{
	struct stat_options *options = session->options;
	const bool is_first = !session->counts.spots.count;

	if (options->aggregation == AGGREGATE_THREAD && target->kind == TARGET_CPUS) {
		TRY(target_take_all_tasks(target));
		session->printer.hides_idle = true;
	}
	if (is_first)
		TRY(gauges_prepare(options, &session->counts, target));
	TRY(gauges_open(gauges, options, &session->counts, target));
	if (is_first && options->metrics_only)
		tell_if_no_metrics(&session->counts);
	return options->recording ? count_store_open(&session->store, &session->counts) : NULL;
}

static struct sift_error *run_once(struct stat_session *session, bool *last, int *exit_status)
{
	const struct stat_options *options = session->options;
	/* The next run's command is not to inherit the limits that this run raises. */
	scoped(limits) struct limits given = proc_limits();
	scoped(target) struct target target = {};
	scoped(gauges) struct gauges gauges = {};
	scoped(out) struct out title = {};
	struct counting run = {session, &target, &gauges};

	TRY(run_aside("--pre", options->before));
	if (options->syncs)
		sync();
	TRY(target_open(&target, &options->target));
	TRY(open_gauges(session, &target, &gauges));
	TRY(start(&run));
	TRY(options->interval_ms ? count_in_intervals(&run) : wait_until(&run, UINT64_MAX) ?: collect(&run));
	*exit_status = target_finish(&target);
	limits_destroy(&given);

	scoped(error) struct sift_error *aside = run_aside("--post", options->after);

	*last = aside || target.interrupted || options->interval_ms ||
		session->counts.elapsed_ns.runs == (double)options->runs;
	write_title(options, &target, &title);
	if (*last && (!options->interval_ms || options->sums_intervals))
		stat_print_totals(&session->printer, options->interval_ms ? NULL : out_text(&title),
				  target.kind == TARGET_COMMAND ? &target.workload.usage : NULL);
	TRY(out_finish(&session->printer.out));
	return take(aside) ?: shared_check(&gauges.shared);
}

struct sift_error *stat_run(struct stat_options *options, int *exit_status)
{
	scoped(stat_session) struct stat_session session = {options, {options, &options->events}};

	session.printer = (struct stat_printer){options, &session.counts};
	out_open(&session.printer.out, options->output_fd);
	if (options->target.remote)
		TRY(remote_open(&session.remote, options->target.remote));
	for (bool last = false; !last;)
		TRY(run_once(&session, &last, exit_status));
	return options->recording ? count_store_finish(&session.store) : NULL;
}
