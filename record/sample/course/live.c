/*
 * The course of top: at each refresh, a whole recording of the last moments. Samples fade by
 * chance. Waits can't, as one may weigh as much as thousands, so with them it is a window.
 */
#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/sample/recorder.h"

/* Enough for shares to be right within half a point, and few enough to be read at each refresh. */
#define ROLLING_LIMITS ((struct rolling_limits){.samples = 32768, .bytes = 64 * MIB})
#define WINDOW_INTERVALS 4
/* At most, so that there is soon something to see. */
#define FIRST_INTERVAL_NS (500 * NS_PER_MS)

static struct sift_error *begin(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	TRY(recorder_check_expirable(recorder));
	recorder_open_accounts(recorder);
	if (recorder->waits.all)
		recent_open(&recorder->window, recorder->meta, clock_ns(options->clock));
	else
		rolling_open(&recorder->rolling, recorder->meta, ROLLING_LIMITS);
	recorder_describe_start(recorder);
	recorder->due_ns = clock_ns(CLOCK_MONOTONIC) + options->target.delay_ms * NS_PER_MS +
			   MIN(options->rolling.interval_ns, FIRST_INTERVAL_NS);
	return recorder_pass_start(recorder);
}

static void take_rounds(struct recorder *recorder, struct bytes *batch)
{
	if (recorder->waits.all)
		recent_add(&recorder->window, batch);
	else
		rolling_add(&recorder->rolling, batch);
}

static struct sift_error *write_faded(struct recorder *recorder, int fd, bool is_last)
{
	const struct record_options *options = recorder->options;

	TRY(recorder_close_books(recorder, false, NULL));
	vec_each(track, &recorder->tracks)
		rolling_take_account(&recorder->rolling, track->event, &track->account);
	recorder_open_accounts(recorder);
	/* The last may be a mere moment, so it doesn't stand alone. */
	rolling_turn(&recorder->rolling, clock_ns(options->clock),
		     *options->rolling.forgets ? 1U + is_last : ROLLING_INTERVALS);
	objects_describe(&recorder->objects, recorder->meta);
	return rolling_write(&recorder->rolling, fd, options->encoding);
}

static struct sift_error *write_window(struct recorder *recorder, int fd)
{
	const struct rolling_options *rolling = &recorder->options->rolling;
	const uint64_t intervals = *rolling->forgets ? 1 : WINDOW_INTERVALS;
	scoped(spool) struct spool spool = {};

	TRY(recorder_end_stretch(recorder, false, NULL));
	recent_trim(&recorder->window, (struct recent_limits){intervals * rolling->interval_ns -
								      rolling->interval_ns / 2,
							      ROLLING_LIMITS.bytes});
	objects_describe(&recorder->objects, recorder->meta);

	scoped(snapshot) struct snapshot snapshot = snapshot_take(&recorder->window);

	TRY(spool_open_fd(&spool, fd, recorder->meta));
	return snapshot_write(&snapshot, &spool, recorder->options->encoding);
}

static struct sift_error *end_interval(struct recorder *recorder, bool is_last)
{
	const struct rolling_options *rolling = &recorder->options->rolling;
	scoped(fd) int fd = memfd_create("perf.data", MFD_CLOEXEC);

	if (fd < 0)
		return error_os(errno, "can't make a file in memory");
	recorder->due_ns = clock_ns(CLOCK_MONOTONIC) + rolling->interval_ns;
	TRY(recorder->waits.all ? write_window(recorder, fd) : write_faded(recorder, fd, is_last));
	rolling->deliver(rolling->context, take_fd(&fd));
	return NULL;
}

static struct sift_error *go_on(struct recorder *recorder, struct spool_status status)
{
	(void)status;
	return clock_ns(CLOCK_MONOTONIC) >= recorder->due_ns ? end_interval(recorder, false) : NULL;
}

static struct sift_error *end(struct recorder *recorder)
{
	return end_interval(recorder, true);
}

const struct course course_of_live = {begin, take_rounds, go_on, end};
