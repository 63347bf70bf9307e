/* The flight recorder: --keep-last. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "format/coverage.h"
#include "record/sample/recorder.h"

/* The window moves in so many steps, so it holds up to one of them more than was asked for. */
#define STRETCHES 10
#define SHORTEST_STRETCH_NS (50 * NS_PER_MS)
#define DEFAULT_MOST_BYTES (512 * MIB)

static struct recent_limits limits_of(const struct keep_last *keep)
{
	return (struct recent_limits){keep->ns ?: UINT64_MAX, keep->bytes ?: DEFAULT_MOST_BYTES};
}

static uint64_t end_of_stretch_ns(const struct recorder *recorder)
{
	const uint64_t kept_ns = recorder->options->keep_last.ns;

	return kept_ns ? recorder->stretch_began_ns + MAX(kept_ns / STRETCHES, SHORTEST_STRETCH_NS)
		       : UINT64_MAX;
}

/* An output that can't be written should show now, and not at 3 a.m. */
static struct sift_error *try_output(const struct record_options *options)
{
	scoped(destination) struct destination destination = {};

	TRY(destination_open(&destination, options->output));
	return destination.is_stream ? error_usage("--keep-last needs a file. Name one with -o")
				     : NULL;
}

static struct sift_error *begin(struct recorder *recorder)
{
	TRY(try_output(recorder->options));
	TRY(recorder_check_expirable(recorder));
	recorder_open_accounts(recorder);
	recent_open(&recorder->window, recorder->meta, clock_ns(recorder->options->clock));
	recorder_describe_start(recorder);
	recorder->stretch_began_ns = clock_ns(CLOCK_MONOTONIC);
	recorder->switch_ns = switch_output_next_ns(&recorder->options->switch_output);
	recorder->due_ns = MIN(recorder->switch_ns, end_of_stretch_ns(recorder));
	return recorder_pass_start(recorder);
}

static void take_rounds(struct recorder *recorder, struct bytes *batch)
{
	recent_add(&recorder->window, batch);
}

struct sift_error *recorder_end_stretch(struct recorder *recorder, bool stopped,
					struct relief *relief)
{
	/* Closing the books may take long, and that time is of the next stretch. */
	const uint64_t end_ns = clock_ns(recorder->options->clock);

	TRY(recorder_close_books(recorder, stopped, relief));
	vec_each(track, &recorder->tracks) {
		measure_running_count(recorder, track, stopped);
		recent_take_account(&recorder->window, track->event, &track->account);
	}
	recorder_open_accounts(recorder);
	recent_turn(&recorder->window, end_ns, clock_ns(recorder->options->clock));
	recorder->stretch_began_ns = clock_ns(CLOCK_MONOTONIC);
	return NULL;
}

static struct sift_error *move_window(struct recorder *recorder, bool stopped,
				      struct relief *relief)
{
	const struct record_options *options = recorder->options;
	struct recent_limits limits = limits_of(&options->keep_last);

	TRY(recorder_end_stretch(recorder, stopped, relief));
	/* What led up to a trigger stays until its file is written, however late that is. */
	if (recorder->trigger.pulled_ns && options->keep_last.ns)
		limits.ns += excess(recent_end_ns(&recorder->window), recorder->trigger.sample_ns);
	if (recent_trim(&recorder->window, limits) && options->keep_last.ns &&
	    !recorder->told_of_short_window && !options->quiet) {
		recorder->told_of_short_window = true;
		remark(&options->target.remarks,
		       "the window holds only %.1f s, as it is limited to %" PRIu64
		       " MiB. For more, add a second --keep-last, with a size",
		       (double)recent_length_ns(&recorder->window) / NS_PER_S, limits.bytes / MIB);
	}
	return NULL;
}

/* The file gets its name only once it is whole. */
static struct sift_error *write_snapshot(struct recorder *recorder, bool is_last)
{
	const struct record_options *options = recorder->options;
	scoped(memory) char *path =
		finished_name(options, !is_last || record_names_by_time(options));
	struct spool *spool = &recorder->spool;

	objects_describe(&recorder->objects, recorder->meta);

	scoped(snapshot) struct snapshot snapshot = snapshot_take(&recorder->window);

	TRY(spool_open(spool, path, NULL, recorder->meta, options->zstd_level));
	TRY(snapshot_write(&snapshot, spool, options->encoding));
	TRY(destination_commit(&spool->destination, false));
	TRY(recorder_tell_outcome(recorder, path, true));
	finished_hand_over(recorder, path, is_last);
	return NULL;
}

/* A tenth of the window after it, and half a window apart; or a second, if that is less. */
static struct trigger_pace trigger_pace(const struct recorder *recorder)
{
	const uint64_t length_ns = recorder->options->keep_last.ns
					   ?: recent_length_ns(&recorder->window) +
						      clock_ns(CLOCK_MONOTONIC) -
						      recorder->stretch_began_ns;
	const uint64_t least_gap_ns = recorder->options->keep_last.ns ? 0 : NS_PER_S;

	return (struct trigger_pace){MIN(length_ns / STRETCHES, NS_PER_S),
				     MAX(length_ns / 2, least_gap_ns)};
}

/* A snapshot that can't be written, say for a full disk, must not end the recording. */
static void try_snapshot(struct recorder *recorder)
{
	scoped(error) struct sift_error *error = write_snapshot(recorder, false);

	spool_destroy(&recorder->spool);
	if (error)
		remark(&recorder->options->target.remarks, "a snapshot was not written: %s",
		       error->message);
}

static struct sift_error *go_on(struct recorder *recorder, struct spool_status status)
{
	const uint64_t now = clock_ns(CLOCK_MONOTONIC);
	const uint64_t snapshot_ns = MIN(
		recorder->switch_ns, trigger_due_ns(&recorder->trigger, trigger_pace(recorder)));
	const bool writes = recorder->target.wants_switch || now >= snapshot_ns;

	(void)status;
	recorder->due_ns = MIN(snapshot_ns, end_of_stretch_ns(recorder));
	if (!writes && now < recorder->due_ns &&
	    recent_open_bytes(&recorder->window) <
		    limits_of(&recorder->options->keep_last).bytes / STRETCHES)
		return NULL;

	scoped(relief) struct relief relief = {};

	TRY(move_window(recorder, false, &relief));
	if (writes) {
		recorder->target.wants_switch = false;
		recorder->switch_ns = switch_output_next_ns(&recorder->options->switch_output);
		trigger_served(&recorder->trigger);
		try_snapshot(recorder);
	}
	recorder->due_ns =
		MIN(writes ? recorder->switch_ns : snapshot_ns, end_of_stretch_ns(recorder));
	return NULL;
}

static struct sift_error *end(struct recorder *recorder)
{
	TRY(move_window(recorder, true, NULL));
	return write_snapshot(recorder, true);
}

const struct course course_of_flight = {begin, take_rounds, go_on, end};
