/* The course of a recording. */
#include <sched.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "format/destination.h"
#include "record/sample/recorder.h"

/* Within the 100 ms that FILTERED_SAMPLES records are promised at. */
#define TICK_NS (80 * NS_PER_MS)
#define DRAINING_PRIORITY (-20)
/* Without a filter, a rolling recording needs ticks only to ask for loss. */
#define ROLLING_TICK_NS (500 * NS_PER_MS)

/* The first is the target's own. */
enum polled {
	POLLED_OUTPUT = 1,
	POLLED_REMOTE,
	POLLED_RINGS,
};

static void recorder_destroy(struct recorder *recorder)
{
	target_destroy(&recorder->target);
	/* A pinned filter slot is given back only when no event runs its program. */
	counters_destroy(&recorder->counters);
	counters_destroy(&recorder->surroundings.counters);
	event_specs_destroy(&recorder->surroundings.specs);
	vec_free(&recorder->surroundings.target.cpus);
	vec_free(&recorder->surroundings.target.pids);
	waits_destroy(&recorder->waits);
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
	recent_destroy(&recorder->window);
	remote_destroy(&recorder->remote);
	if (recorder->options->queue)
		queue_end_writing(recorder->options->queue);
	vec_free(&recorder->tracks);
	vec_free(&recorder->rings);
	if (recorder->meta)
		meta_destroy(recorder->meta);
	free(recorder->meta);
	objects_destroy(&recorder->objects);
	courier_destroy(&recorder->courier);
	jvms_destroy(&recorder->jvms);
	modules_destroy(&recorder->modules);
	tasks_destroy(&recorder->tasks);
	family_destroy(&recorder->family);
	bytes_destroy(&recorder->batch);
	bytes_destroy(&recorder->losses);
}

/* Of this thread only; the command is already forked, and the writing thread started. */
static struct sift_error *raise_priority(struct recorder *recorder)
{
	const struct sched_param realtime = {(int)recorder->options->realtime_priority};

	recorder->usual_priority = getpriority(PRIO_PROCESS, (id_t)gettid());
	setpriority(PRIO_PROCESS, (id_t)gettid(), DRAINING_PRIORITY);
	if (realtime.sched_priority &&
	    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &realtime) < 0)
		return error_advise(error_os(errno, "can't get the realtime priority %d",
					     realtime.sched_priority),
				    "Run as root, raise ulimit -r, or leave out -r");
	return NULL;
}

static struct sift_error *recorder_start(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	uint64_t delay_ns = options->target.delay_ms * NS_PER_MS;
	bool starts_at_exec = recorder->target.kind == TARGET_COMMAND;

	/* The side band runs before /proc is read, so that nothing falls between the two. */
	if (!starts_at_exec)
		counters_enable(&recorder->surroundings.counters, NO_LEADER, true);
	TRY(recorder->course->begin(recorder));
	TRY(raise_priority(recorder));
	recorder->has_paused = delay_ns;
	if (!delay_ns)
		TRY(steering_enable(recorder, NULL, true));
	TRY(target_start(&recorder->target));
	recorder->next_tick_ns = clock_ns(CLOCK_MONOTONIC) + TICK_NS;
	recorder->enable_ns = delay_ns ? clock_ns(CLOCK_MONOTONIC) + delay_ns : UINT64_MAX;
	TRY(destination_commit(&recorder->spool.destination, true));
	/* The flight recorder writes that file last, but saves its objects from now on. */
	if (record_keeps_last(options) && !record_names_by_time(options))
		TRY(destination_set_aside(options->output));
	objects_start(&recorder->objects);
	if (options->listener.started)
		options->listener.started(options->listener.context);
	if (options->target.delay_ms == ENDLESS_DELAY_MS && !options->quiet)
		remark(&options->target.remarks, "Events disabled");
	return NULL;
}

static uint64_t tick_ns(const struct recorder *recorder)
{
	bool is_needed =
		!record_rolls(recorder->options) || recorder->enabling_ticks || recorder->waits.all;

	vec_each(track, &recorder->tracks)
		is_needed |= track->sieve.engine || recorder_spec_of(recorder, track)->is_trigger;
	return is_needed ? TICK_NS : ROLLING_TICK_NS;
}

static void wait_for_work(struct recorder *recorder, pollfd_vec *fds, bool is_full)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	const uint64_t glance_ns =
		recorder->waits.is_measuring ? recorder->waits.source->glance_ns : 0;
	uint64_t until_ns = MIN(MIN(recorder->next_tick_ns, recorder->enable_ns), recorder->due_ns);

	until_ns = glance_ns ? MIN(until_ns, now + glance_ns) : until_ns;
	fds->items[POLLED_OUTPUT] = (struct pollfd){
		.fd = record_rolls(recorder->options) ? -1 : recorder->spool.destination.fd};
	fds->items[POLLED_REMOTE] = (struct pollfd){remote_fd(&recorder->remote), POLLIN};
	/* With the queue full, the rings are left to overflow, which the kernel counts. */
	if (is_full)
		target_wait(&recorder->target, fds->items, POLLED_RINGS, now + NS_PER_MS);
	else
		target_wait(&recorder->target, fds->items, fds->count, until_ns);
}

static void drain_or_tick(struct recorder *recorder, bool is_full)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	const bool tick = now >= recorder->next_tick_ns;

	if (tick) {
		recorder->next_tick_ns = now + tick_ns(recorder);
		jvms_tick(recorder);
	}
	if (tick && recorder->enabling_ticks) {
		recorder->enabling_ticks--;
		counters_enable_again(&recorder->counters);
	}
	if (is_full)
		output_pass_on(recorder, false);
	else
		recorder_drain(recorder, tick ? DRAIN_TICK : DRAIN_PLAIN);
	recorder->output_was_full |= is_full;
}

static struct sift_error *recorder_follow(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	scoped(memory) pollfd_vec fds = {};

	vec_extend(&fds, POLLED_RINGS);
	recorder_list_rings(recorder, &fds);
	while (target_is_running(&recorder->target)) {
		struct spool_status status = output_status(recorder);

		wait_for_work(recorder, &fds, status.full);
		if (clock_ns(CLOCK_MONOTONIC) >= recorder->enable_ns) {
			recorder->enable_ns = UINT64_MAX;
			TRY(steering_enable(recorder, NULL, true));
		}
		if (fds.items[POLLED_REMOTE].revents)
			TRY(steering_obey(recorder));
		drain_or_tick(recorder, status.full);
		status = output_status(recorder);

		bool is_big_enough = options->max_bytes && status.size_bytes >= options->max_bytes;

		if (is_big_enough && !options->quiet)
			remark(&options->target.remarks,
			       "the recording has reached --max-size, and ends here");
		if (status.failed || fds.items[POLLED_OUTPUT].revents & POLLERR || is_big_enough)
			recorder->target.interrupted = true;
		else if (target_is_running(&recorder->target) || recorder->target.wants_switch)
			TRY(recorder->course->go_on(recorder, status));
	}
	return NULL;
}

static struct sift_error *recorder_stop(struct recorder *recorder, int *exit_status)
{
	counters_enable(&recorder->counters, NO_LEADER, false);
	TRY(waits_enable(recorder, false));
	unwinding_stop(recorder);
	/* The command's own end is no part of the recording if we bring it about. */
	recorder->ended_by_itself = recorder->target.workload.ended;
	counters_enable(&recorder->surroundings.counters, NO_LEADER, false);
	/* Once the command is stopped, /proc no longer tells of its processes. */
	if (!recorder->ended_by_itself) {
		recorder_drain(recorder, DRAIN_PLAIN);
		family_glance(&recorder->family);
		jvms_fetch(recorder);
	}
	*exit_status = target_finish(&recorder->target);
	return NULL;
}

struct sift_error *record_run(struct record_options *options, int *exit_status)
{
	scoped(recorder) struct recorder recorder = {options,
						     options->rolling.deliver ? &course_of_live
						     : record_keeps_last(options)
							     ? &course_of_flight
							     : &course_of_files,
						     .spool.lock = PTHREAD_MUTEX_INITIALIZER};

	objects_open(&recorder.objects, options);
	courier_open(&recorder.courier, options);
	if (options->target.remote)
		TRY(remote_open(&recorder.remote, options->target.remote));
	TRY(jvms_open(&recorder));
	TRY(recorder_open(&recorder));
	TRY(recorder_start(&recorder));
	TRY(recorder_follow(&recorder));
	TRY(recorder_stop(&recorder, exit_status));
	TRY(recorder.course->end(&recorder));
	recorder_tell_unmatched(&recorder);
	return finished_await(&recorder);
}
