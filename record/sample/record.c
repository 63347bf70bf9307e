/* The course of a recording. */
#include <errno.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "format/destination.h"
#include "record/sample/recorder.h"
#include "record/sample/synthesize.h"

/* Within the 100 ms that FILTERED_SAMPLES records are promised at. */
#define TICK_NS (80 * NS_PER_MS)
/* With running tasks: in so many ticks, the counters of threads that were born disabled are
 * enabled. */
#define ENABLING_TICKS 4
#define DRAINING_PRIORITY (-20)
/* Without a filter, a rolling recording needs ticks only to ask for loss. */
#define ROLLING_TICK_NS (500 * NS_PER_MS)
/* Enough for shares to be right within half a point, and few enough to be read at each refresh. */
#define ROLLING_LIMITS ((struct rolling_limits){.samples = 32768, .bytes = 64 * MIB})
/* At most, so that there is soon something to see. */
#define FIRST_INTERVAL_NS (500 * NS_PER_MS)

static void recorder_destroy(struct recorder *recorder)
{
	target_destroy(&recorder->target);
	/* A pinned filter slot is given back only when no event runs its program. */
	counters_destroy(&recorder->counters);
	counters_destroy(&recorder->surroundings.counters);
	event_specs_destroy(&recorder->surroundings.specs);
	vec_free(&recorder->surroundings.target.cpus);
	vec_free(&recorder->surroundings.target.pids);
	unwinding_destroy(&recorder->unwinding);
	refinery_close(recorder->refinery);
	sift_error_free(recorder->refinery_error);
	vec_each(track, &recorder->tracks) {
		sieve_destroy(&track->sieve);
		account_destroy(&track->account);
	}
	vec_each(ring, &recorder->rings) {
		ring_destroy(&ring->ring);
		vec_free(&ring->feeds);
		vec_each(inlet, &ring->inlets)
			bytes_destroy(&inlet->message);
		vec_free(&ring->inlets);
	}
	spool_destroy(&recorder->spool);
	rolling_destroy(&recorder->rolling);
	if (recorder->options->queue)
		queue_end_writing(recorder->options->queue);
	vec_free(&recorder->tracks);
	vec_free(&recorder->rings);
	if (recorder->meta)
		meta_destroy(recorder->meta);
	free(recorder->meta);
	objects_destroy(&recorder->objects);
	jvms_destroy(&recorder->jvms);
	modules_destroy(&recorder->modules);
	tasks_destroy(&recorder->tasks);
	family_destroy(&recorder->family);
	bytes_destroy(&recorder->batch);
	bytes_destroy(&recorder->losses);
}

static void open_account(struct recorder *recorder, struct track *track)
{
	const struct event_spec *spec = recorder_spec_of(recorder, track);
	const struct sieve *sieve = &track->sieve;
	struct account *account = &track->account;
	uint32_t flags = (account->desc_flags & DESC_OWN_RING) |
			 (spec->filter ? sieve_engine_flags(sieve) : 0);

	account_destroy(account);
	account->desc_flags = flags | (spec->unwound_frames ? DESC_UNWOUND : 0);
	if (spec->filter && !event_spec_counts_hits(spec))
		account->desc_flags |= DESC_FILTERED_UNKNOWN;
	account->filter = spec->filter ? xstrdup(spec->filter) : NULL;
	for (size_t i = sieve->guards; i < sieve->filter.clauses.count; i++)
		vec_push(&account->clauses,
			 (struct clause){.text = xstrdup(sieve->filter.clauses.items[i])});
	account->measured = measure_settings(recorder, track);
}

/* Tells a reader each counter's CPU, which the samples of a task don't hold. */
static void index_counters(struct recorder *recorder)
{
	const size_t per_record = 1024;
	scoped(memory) VEC(struct id_index_entry) entries = {};

	vec_each(ring, &recorder->rings) {
		vec_each(feed, &ring->feeds) {
			const struct counter *counter = feed->counter;

			if (feed->is_listed)
				vec_push(&entries,
					 (struct id_index_entry){
						 counter->id,
						 (uint64_t)(ring - recorder->rings.items) -
							 feed->track->first_ring,
						 (uint64_t)counter->cpu, (uint64_t)counter->tid});
		}
	}
	for (size_t first = 0; first < entries.count; first += per_record) {
		struct id_index_record record = {{.type = RECORD_ID_INDEX},
						 MIN(per_record, entries.count - first)};
		size_t start = bytes_begin_record(&recorder->batch, &record.header, sizeof(record));

		bytes_add(&recorder->batch, entries.items + first,
			  record.count * sizeof(*entries.items));
		bytes_end_record(&recorder->batch, start);
	}
}

static void synthesize(struct recorder *recorder)
{
	const struct record_header done = {RECORD_FINISHED_INIT, 0, sizeof(done)};
	const struct synthesis synthesis = recorder_synthesis(recorder);
	size_t start = recorder->batch.size;
	bool samples_kernel = false;

	vec_each(track, &recorder->tracks)
		samples_kernel |= !track->event->attr.is.exclude_kernel;
	if (samples_kernel) {
		modules_begin(&recorder->modules, clock_ns(recorder->options->clock));
		synthesize_kernel(&synthesis, !recorder->options->no_bpf_events);
	}
	synthesize_tasks(&synthesis, &recorder->target, &recorder->family);
	if (synthesis.side_band->attr.is.cgroup)
		synthesize_cgroups(&synthesis);
	recorder_take_in(recorder, recorder->rings.items, start);
	bytes_add(&recorder->batch, &done, sizeof(done));
}

static struct sift_error *begin_file(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	vec_each(track, &recorder->tracks) {
		const struct account *account = &track->account;

		open_account(recorder, track);
		extension_add_description(&recorder->batch, options->encoding, track->event,
					  account);
		extension_add(&recorder->batch, options->encoding, &account->measured.header,
			      sizeof(account->measured));
	}
	index_counters(recorder);
	synthesize(recorder);
	/* The kernel's and the vDSO's ids are in no record, so even a cut file should have them. */
	objects_describe(&recorder->objects, recorder->meta);
	TRY(spool_open(&recorder->spool, options->output, options->queue, recorder->meta,
		       options->zstd_level));
	if (recorder->spool.destination.is_stream &&
	    (options->switch_output.on || options->save_objects))
		return error_usage(
			"--switch-output and --save-objects need a file. Name one with -o");
	if (!recorder->refinery)
		TRY(output_open_refinery(recorder));
	if (recorder->refinery)
		output_end_round(recorder);
	output_pass_on(recorder, false);
	recorder->switch_ns =
		options->switch_output.interval_ns
			? clock_ns(CLOCK_MONOTONIC) + options->switch_output.interval_ns
			: UINT64_MAX;
	return NULL;
}

static struct sift_error *end_file(struct recorder *recorder, bool stopped)
{
	const struct record_options *options = recorder->options;
	scoped(memory) char *path = options->switch_output.on
					    ? destination_timestamped(options->output)
					    : xstrdup(options->output);

	if (!path)
		return error_no_memory();
	TRY(recorder_close_books(recorder, stopped));
	vec_each(track, &recorder->tracks)
		extension_add_closing(&recorder->batch, options->encoding, track->event,
				      &track->account);
	spool_submit(&recorder->spool, &recorder->batch);

	scoped(error) struct sift_error *error = spool_drain(&recorder->spool);

	objects_describe(&recorder->objects, recorder->meta);
	meta_set_sample_times(recorder->meta, recorder->first_sample_ns, recorder->last_sample_ns);
	recorder->first_sample_ns = recorder->last_sample_ns = 0;
	error = error ?: writer_finish(&recorder->spool.writer);
	TRY(recorder_tell_outcome(recorder, path, !error));
	if (error && error->errnum == EPIPE)
		return NULL;
	if (error)
		return error_advise(take(error),
				    "%s holds what came before that. Make room, or try -z",
				    options->output);
	if (options->switch_output.on && rename(options->output, path) < 0)
		return error_os(errno, "can't rename %s to %s", options->output, path);
	jvms_fetch(recorder);
	objects_end_file(&recorder->objects, path, stopped);
	return stopped ? objects_finish(&recorder->objects) : NULL;
}

static struct sift_error *begin_rolling(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	vec_each(track, &recorder->tracks) {
		if (track->event->attr.is.sample_type & PERF_SAMPLE_READ)
			return error_usage(
				"with :S, each sample weighs what was counted since the one "
				"before, "
				"so none can expire. Leave it out, or use 'perfsift record'");
		open_account(recorder, track);
	}
	rolling_open(&recorder->rolling, recorder->meta, ROLLING_LIMITS);
	index_counters(recorder);
	synthesize(recorder);
	recorder->switch_ns = clock_ns(CLOCK_MONOTONIC) + options->target.delay_ms * NS_PER_MS +
			      MIN(options->rolling.interval_ns, FIRST_INTERVAL_NS);
	TRY(output_open_refinery(recorder));
	output_end_round(recorder);
	output_pass_on(recorder, false);
	return NULL;
}

static struct sift_error *end_interval(struct recorder *recorder, bool is_last)
{
	const struct record_options *options = recorder->options;
	scoped(fd) int fd = memfd_create("perf.data", MFD_CLOEXEC);

	if (fd < 0)
		return error_os(errno, "can't make a file in memory");
	recorder->switch_ns = clock_ns(CLOCK_MONOTONIC) + options->rolling.interval_ns;
	TRY(recorder_close_books(recorder, false));
	vec_each(track, &recorder->tracks) {
		rolling_take_account(&recorder->rolling, track->event, &track->account);
		open_account(recorder, track);
	}
	/* The last may be a mere moment, so it doesn't stand alone. */
	rolling_turn(&recorder->rolling, clock_ns(options->clock),
		     *options->rolling.forgets ? 1U + is_last : ROLLING_INTERVALS);
	objects_describe(&recorder->objects, recorder->meta);
	TRY(rolling_write(&recorder->rolling, fd, options->encoding));
	options->rolling.deliver(options->rolling.context, take_fd(&fd));
	return NULL;
}

static void start_sampling(struct recorder *recorder)
{
	measure_begin(recorder);
	loss_begin(recorder);
	if (recorder->target.kind != TARGET_COMMAND || recorder->target.workload.started)
		counters_enable(&recorder->counters, NO_LEADER, true);
	recorder->enabling_ticks = recorder->target.kind == TARGET_TASKS ? ENABLING_TICKS : 0;
}

static struct sift_error *recorder_start(struct recorder *recorder)
{
	uint64_t delay_ns = recorder->options->target.delay_ms * NS_PER_MS;
	bool starts_at_exec = recorder->target.kind == TARGET_COMMAND;

	/* The side band runs before /proc is read, so that nothing falls between the two. */
	if (!starts_at_exec)
		counters_enable(&recorder->surroundings.counters, NO_LEADER, true);
	TRY(recorder_rolls(recorder) ? begin_rolling(recorder) : begin_file(recorder));
	/* This thread only; the command is already forked, and the writing thread started. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), DRAINING_PRIORITY);
	if (!delay_ns)
		start_sampling(recorder);
	TRY(target_start(&recorder->target));
	recorder->next_tick_ns = clock_ns(CLOCK_MONOTONIC) + TICK_NS;
	recorder->enable_ns = delay_ns ? clock_ns(CLOCK_MONOTONIC) + delay_ns : UINT64_MAX;
	TRY(destination_commit(&recorder->spool.destination, true));
	objects_start(&recorder->objects);
	return NULL;
}

static struct sift_error *switch_file(struct recorder *recorder)
{
	recorder->target.wants_switch = false;
	TRY(end_file(recorder, false));
	spool_destroy(&recorder->spool);
	TRY(begin_file(recorder));
	return destination_commit(&recorder->spool.destination, true);
}

static uint64_t tick_ns(const struct recorder *recorder)
{
	bool is_needed = !recorder_rolls(recorder) || recorder->enabling_ticks;

	vec_each(track, &recorder->tracks)
		is_needed |= track->sieve.engine != 0;
	return is_needed ? TICK_NS : ROLLING_TICK_NS;
}

static struct spool_status wait_and_drain(struct recorder *recorder, struct pollfd *fds)
{
	struct spool_status status = output_status(recorder);
	uint64_t until_ns =
		MIN(MIN(recorder->next_tick_ns, recorder->enable_ns), recorder->switch_ns);

	fds[1] = (struct pollfd){.fd = recorder_rolls(recorder) ? -1
								: recorder->spool.destination.fd};
	/* With the queue full, the rings are left to overflow, which the kernel counts. */
	if (status.full)
		target_wait(&recorder->target, fds, 2, clock_ns(CLOCK_MONOTONIC) + NS_PER_MS);
	else
		target_wait(&recorder->target, fds, 2 + recorder->rings.count, until_ns);

	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool tick = now >= recorder->next_tick_ns;

	if (now >= recorder->enable_ns) {
		start_sampling(recorder);
		recorder->enable_ns = UINT64_MAX;
	}
	if (tick) {
		recorder->next_tick_ns = now + tick_ns(recorder);
		jvms_tick(recorder);
	}
	if (tick && recorder->enabling_ticks) {
		recorder->enabling_ticks--;
		counters_enable_again(&recorder->counters);
	}
	if (status.full)
		output_pass_on(recorder, false);
	else
		recorder_drain(recorder, tick ? DRAIN_TICK : DRAIN_PLAIN);
	recorder->output_was_full |= status.full;
	status = output_status(recorder);
	status.failed |= fds[1].revents & POLLERR;
	return status;
}

static struct sift_error *recorder_follow(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct switch_output *when = &options->switch_output;
	scoped(memory) struct pollfd *fds = xcalloc(2 + recorder->rings.count, sizeof(*fds));

	for (size_t i = 0; i < recorder->rings.count; i++)
		fds[2 + i] =
			(struct pollfd){.fd = recorder->rings.items[i].ring.fd, .events = POLLIN};
	while (target_is_running(&recorder->target)) {
		struct spool_status status = wait_and_drain(recorder, fds);
		bool is_big_enough = options->max_bytes && status.size_bytes >= options->max_bytes;

		if (is_big_enough && !options->quiet)
			remark(&options->target.remarks,
			       "the recording has reached --max-size, and ends here");
		if (status.failed || is_big_enough)
			recorder->target.interrupted = true;
		else if (recorder_rolls(recorder) && target_is_running(&recorder->target) &&
			 clock_ns(CLOCK_MONOTONIC) >= recorder->switch_ns)
			TRY(end_interval(recorder, false));
		else if (when->on && (recorder->target.wants_switch ||
				      (when->bytes && status.size_bytes >= when->bytes) ||
				      clock_ns(CLOCK_MONOTONIC) >= recorder->switch_ns))
			TRY(switch_file(recorder));
	}
	return NULL;
}

struct sift_error *record_run(struct record_options *options, int *exit_status)
{
	scoped(recorder) struct recorder recorder = {.options = options,
						     .spool.lock = PTHREAD_MUTEX_INITIALIZER};

	objects_open(&recorder.objects, options);
	TRY(jvms_open(&recorder));
	TRY(recorder_open(&recorder));
	TRY(recorder_start(&recorder));
	TRY(recorder_follow(&recorder));
	counters_enable(&recorder.counters, NO_LEADER, false);
	unwinding_stop(&recorder);
	/* The command's own end is no part of the recording if we bring it about. */
	recorder.ended_by_itself = recorder.target.workload.ended;
	counters_enable(&recorder.surroundings.counters, NO_LEADER, false);
	/* Once the command is stopped, /proc no longer tells of its processes. */
	if (!recorder.ended_by_itself) {
		recorder_drain(&recorder, DRAIN_PLAIN);
		family_glance(&recorder.family);
		jvms_fetch(&recorder);
	}
	*exit_status = target_finish(&recorder.target);
	TRY(recorder_rolls(&recorder) ? end_interval(&recorder, true) : end_file(&recorder, true));
	recorder_tell_unmatched(&recorder);
	return recorder_rolls(&recorder) ? objects_finish(&recorder.objects) : NULL;
}
