/* The course of a recording. */
#include <errno.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "record/events/tracefs.h"
#include "record/sample/configure.h"
#include "record/sample/machine.h"
#include "record/sample/negotiate.h"
#include "record/sample/recorder.h"
#include "record/sample/synthesize.h"

/* Within the 100 ms that FILTERED_SAMPLES records are promised at. */
#define TICK_NS (80 * NS_PER_MS)
#define DRAINING_PRIORITY (-20)

static void recorder_destroy(struct recorder *recorder)
{
	target_destroy(&recorder->target);
	/* A pinned filter slot is given back only when no event runs its program. */
	counters_destroy(&recorder->counters);
	vec_each(track, &recorder->tracks) {
		sieve_destroy(&track->sieve);
		account_destroy(&track->account);
	}
	vec_each(ring, &recorder->rings)
		ring_destroy(&ring->ring);
	spool_destroy(&recorder->spool);
	vec_free(&recorder->tracks);
	vec_free(&recorder->rings);
	free(recorder->cpu_slots);
	if (recorder->meta)
		meta_destroy(recorder->meta);
	free(recorder->meta);
	objects_destroy(&recorder->objects);
	tasks_destroy(&recorder->tasks);
	bytes_destroy(&recorder->batch);
}

static struct sift_error *prepare_events(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	const uint32_t asks_tasks =
		FIELD_BIT(FIELD_COMM_HEAD) | FIELD_BIT(FIELD_UID) | FIELD_BIT(FIELD_GID);
	uint32_t count = (uint32_t)options->events.count;
	bool told = false;

	vec_extend(&recorder->tracks, count + 1);
	for (uint32_t i = 0; i < count; i++) {
		struct sieve *sieve = &recorder->tracks.items[i].sieve;

		TRY(sieve_parse(sieve, &options->events.items[i]));
		TRY(configure_event(&options->events.items[i], &sieve->filter, options,
				    &recorder->target));
	}
	configure_side_band(options, &recorder->target);
	TRY(negotiate_events(options, &recorder->target));
	for (uint32_t i = 0; i < count; i++) {
		struct sieve *sieve = &recorder->tracks.items[i].sieve;

		TRY(sieve_open(sieve, options, i, vec_last(&recorder->target.cpus) + 1, &told));
		recorder->follows_tasks |=
			sieve->engine == DESC_ENGINE_USER && sieve->filter.fields & asks_tasks;
	}
	return NULL;
}

static struct sift_error *prepare_counter(void *context, const struct counter *counter)
{
	struct recorder *recorder = context;

	if (counter->spec >= recorder->tracks.count)
		return NULL;
	TRY(ring_connect(&recorder_ring_of(recorder, counter)->ring, counter->fd));
	return sieve_attach(&recorder->tracks.items[counter->spec].sieve, counter);
}

static struct sift_error *describe_event(struct meta *meta, struct track *track,
					 const struct event_spec *spec)
{
	TRY(meta_add_event(meta, &spec->attr, &track->event));
	if (spec->leader != NO_LEADER) {
		struct event *leader = meta->events.items[spec->leader];

		track->event->leader = spec->leader;
		leader->group_size = MAX(leader->group_size, 1) + 1;
	}
	track->event->group_name = spec->group_name ? xstrdup(spec->group_name) : NULL;
	if (spec->attr.is.branch_sample_type &&
	    !(spec->attr.is.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
		meta_set_feature(meta, FEATURE_BRANCH_STACK);
	return event_set_name(track->event, spec->name, SIZE_MAX);
}

static struct sift_error *describe(struct recorder *recorder)
{
	struct meta *meta = recorder->meta = xnew(struct meta);
	scoped(memory) string_vec tracepoints = {};

	vec_each(track, &recorder->tracks) {
		const struct event_spec *spec =
			&recorder->options->events.items[meta->events.count];

		TRY(describe_event(meta, track, spec));
		if (spec->tracepoint)
			vec_push(&tracepoints, spec->tracepoint);
	}
	vec_each(counter, &recorder->counters.all)
		if (counter->spec < meta->events.count)
			TRY(meta_add_id(meta, meta->events.items[counter->spec], counter->id));
	vec_each(event, &meta->events)
		if (!(*event)->ids.count)
			return error_new(
				"the event '%s' counts on none of the target's CPUs or tasks",
				(*event)->name);
	machine_describe(meta, recorder->options->command_line, recorder->options->clock);
	if (tracepoints.count)
		return tracefs_describe(&tracepoints, meta_set_feature(meta, FEATURE_TRACING_DATA));
	return NULL;
}

static void open_account(struct recorder *recorder, struct track *track)
{
	const struct event_spec *spec = &recorder->options->events.items[track->event->index];
	const struct filter *filter = &track->sieve.filter;
	struct account *account = &track->account;
	uint32_t flags = (account->desc_flags & DESC_OWN_RING) | track->sieve.engine;

	account_destroy(account);
	account->desc_flags = flags;
	if (filter->text && !event_spec_counts_hits(spec))
		account->desc_flags |= DESC_FILTERED_UNKNOWN;
	account->filter = filter->text ? xstrdup(filter->text) : NULL;
	vec_each(clause, &filter->clauses)
		vec_push(&account->clauses, (struct clause){.text = xstrdup(*clause)});
	extension_add_description(&recorder->batch, recorder->options->encoding, track->event,
				  account);
}

/* Tells a reader each counter's CPU, which the samples of a task don't hold. */
static void index_counters(struct recorder *recorder)
{
	const size_t per_record = 1024;
	scoped(memory) VEC(struct id_index_entry) entries = {};

	vec_each(counter, &recorder->counters.all)
		if (counter->spec < recorder->tracks.count)
			vec_push(&entries, (struct id_index_entry){
						   counter->id, recorder->cpu_slots[counter->cpu],
						   (uint64_t)counter->cpu, (uint64_t)counter->tid});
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
	const struct synthesis synthesis = {&recorder->batch, recorder_side_band(recorder)->event,
					    &recorder->objects};
	size_t start = recorder->batch.size;
	bool samples_kernel = false;

	vec_each(track, &recorder->tracks)
		samples_kernel |= !track->event->attr.is.exclude_kernel;
	if (samples_kernel)
		synthesize_kernel(&synthesis, !recorder->options->no_bpf_events);
	synthesize_tasks(&synthesis, &recorder->target);
	if (synthesis.side_band->attr.is.cgroup)
		synthesize_cgroups(&synthesis);
	recorder_take_in(recorder, recorder->rings.items, start);
	bytes_add(&recorder->batch, &done, sizeof(done));
}

static struct sift_error *begin_file(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	vec_each(track, &recorder->tracks)
		open_account(recorder, track);
	index_counters(recorder);
	synthesize(recorder);
	/* The kernel's and the vDSO's ids are in no record, so even a cut file should have them. */
	objects_describe(&recorder->objects, recorder->meta);
	TRY(spool_open(&recorder->spool, options->output, recorder->meta, options->zstd_level));
	if (recorder->spool.destination.is_stream &&
	    (options->switch_output.on || options->save_objects))
		return error_usage(
			"--switch-output and --save-objects need a file. Name one with -o");
	spool_submit(&recorder->spool, &recorder->batch);
	recorder->switch_ns =
		options->switch_output.interval_ns
			? clock_ns(CLOCK_MONOTONIC) + options->switch_output.interval_ns
			: UINT64_MAX;
	return NULL;
}

/* As perf names them: OUTPUT.YYYYMMDDhhmmsscc. */
static char *timestamped(const char *path)
{
	for (;; usleep(10000)) {
		struct timeval now;
		struct tm local;
		char stamp[32];

		gettimeofday(&now, NULL);
		strftime(stamp, sizeof(stamp), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));

		char *name = xformat("%s.%s%02ld", path, stamp, (long)now.tv_usec / 10000);

		if (access(name, F_OK) < 0)
			return name;
		free(name);
	}
}

/* perf needs these for a --time in percent. */
static void describe_sample_times(struct recorder *recorder)
{
	struct bytes *times = meta_set_feature(recorder->meta, FEATURE_SAMPLE_TIME);

	bytes_u64(times, recorder->first_sample_ns);
	bytes_u64(times, recorder->last_sample_ns);
	recorder->first_sample_ns = recorder->last_sample_ns = 0;
}

static struct sift_error *end_file(struct recorder *recorder, bool stopped)
{
	const struct record_options *options = recorder->options;
	scoped(memory) char *path =
		options->switch_output.on ? timestamped(options->output) : xstrdup(options->output);

	recorder_drain(recorder, true);
	recorder_close_books(recorder, stopped);

	scoped(error) struct sift_error *error = spool_drain(&recorder->spool);

	objects_describe(&recorder->objects, recorder->meta);
	describe_sample_times(recorder);
	error = error ?: writer_finish(&recorder->spool.writer);
	recorder_print_totals(recorder, path, !error);
	if (error && error->errnum == EPIPE)
		return NULL;
	if (error)
		return error_advise(take(error),
				    "%s holds what came before that. Make room, or try -z",
				    options->output);
	if (options->switch_output.on && rename(options->output, path) < 0)
		return error_os(errno, "can't rename %s to %s", options->output, path);
	return objects_save(&recorder->objects, path);
}

static struct sift_error *recorder_open(struct recorder *recorder)
{
	TRY(target_open(&recorder->target, &recorder->options->target));
	TRY(prepare_events(recorder));
	TRY(recorder_open_rings(recorder));
	recorder->counters = (struct counters){.specs = &recorder->options->events,
					       .target = &recorder->target,
					       .per_cpu = true,
					       .prepare = prepare_counter,
					       .context = recorder};
	TRY(counters_open(&recorder->counters));
	return describe(recorder);
}

static struct sift_error *recorder_start(struct recorder *recorder)
{
	uint64_t delay_ns = recorder->options->target.delay_ms * NS_PER_MS;
	bool starts_at_exec = recorder->target.kind == TARGET_COMMAND;

	/* The side band runs before /proc is read, so that nothing falls between the two. */
	if (!starts_at_exec)
		counters_enable(&recorder->counters, recorder_side_band(recorder)->event->index,
				true);
	TRY(begin_file(recorder));
	/* This thread only; the command is already forked, and the writing thread started. */
	setpriority(PRIO_PROCESS, (id_t)gettid(), DRAINING_PRIORITY);
	if (!starts_at_exec && !delay_ns)
		counters_enable(&recorder->counters, NO_LEADER, true);
	TRY(target_start(&recorder->target));
	recorder->next_tick_ns = clock_ns(CLOCK_MONOTONIC) + TICK_NS;
	recorder->enable_ns = delay_ns ? clock_ns(CLOCK_MONOTONIC) + delay_ns : UINT64_MAX;
	return destination_commit(&recorder->spool.destination, true);
}

static struct sift_error *switch_file(struct recorder *recorder)
{
	recorder->target.got_usr2 = false;
	TRY(end_file(recorder, false));
	spool_destroy(&recorder->spool);
	TRY(begin_file(recorder));
	return destination_commit(&recorder->spool.destination, true);
}

static struct spool_status wait_and_drain(struct recorder *recorder, struct pollfd *fds)
{
	struct spool_status status = spool_status(&recorder->spool);
	uint64_t until_ns = MIN(recorder->next_tick_ns, recorder->enable_ns);

	fds[1] = (struct pollfd){.fd = recorder->spool.destination.fd};
	/* With the queue full, the rings are left to overflow, which the kernel counts. */
	if (status.full)
		target_wait(&recorder->target, fds, 2, clock_ns(CLOCK_MONOTONIC) + NS_PER_MS);
	else
		target_wait(&recorder->target, fds, 2 + recorder->rings.count, until_ns);

	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool tick = now >= recorder->next_tick_ns;

	if (now >= recorder->enable_ns) {
		counters_enable(&recorder->counters, NO_LEADER, true);
		recorder->enable_ns = UINT64_MAX;
	}
	if (tick)
		recorder->next_tick_ns = now + TICK_NS;
	if (!status.full)
		recorder_drain(recorder, tick);
	recorder->output_was_full |= status.full;
	status = spool_status(&recorder->spool);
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
			notice("the recording has reached --max-size, and ends here");
		if (status.failed || is_big_enough)
			recorder->target.interrupted = true;
		else if (when->on && (recorder->target.got_usr2 ||
				      (when->bytes && status.size_bytes >= when->bytes) ||
				      clock_ns(CLOCK_MONOTONIC) >= recorder->switch_ns))
			TRY(switch_file(recorder));
	}
	return NULL;
}

struct sift_error *record_run(struct record_options *options, int *exit_status)
{
	scoped(recorder) struct recorder recorder = {.options = options,
						     .objects.save = options->save_objects};

	TRY(recorder_open(&recorder));
	TRY(recorder_start(&recorder));
	TRY(recorder_follow(&recorder));
	counters_enable(&recorder.counters, NO_LEADER, false);
	*exit_status = target_finish(&recorder.target);
	return end_file(&recorder, true);
}
