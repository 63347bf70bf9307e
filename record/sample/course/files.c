/* The usual course: into a file or a pipe, and with --switch-output, into one file after another.
 */
#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/sample/recorder.h"

/* So that a trigger's aftermath is in the same file, and a storm of them makes few. */
#define TRIGGER_PACE ((struct trigger_pace){.after_ns = 100 * NS_PER_MS, .gap_ns = NS_PER_S})

static struct sift_error *begin_file(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	if ((record_names_by_time(options) || options->save_objects || options->on_output) &&
	    (options->queue || destination_would_stream(options->output)))
		return error_usage("--switch-output, --timestamp-filename, --on-output and "
				   "--save-objects need a file. Name one with -o");
	recorder_open_accounts(recorder);
	vec_each(track, &recorder->tracks) {
		const struct account *account = &track->account;

		extension_add_description(&recorder->batch, options->encoding, track->event,
					  account);
		extension_add(&recorder->batch, options->encoding, &account->measured.header,
			      sizeof(account->measured));
	}
	recorder_describe_start(recorder);
	/* The kernel's and the vDSO's ids are in no record, so even a cut file should have them. */
	objects_describe(&recorder->objects, recorder->meta);
	TRY(spool_open(&recorder->spool, options->output, options->queue, recorder->meta,
		       options->zstd_level));
	TRY(spool_start(&recorder->spool));
	recorder->switch_ns = switch_output_next_ns(&options->switch_output);
	recorder->due_ns = recorder->switch_ns;
	return recorder_pass_start(recorder);
}

static void take_rounds(struct recorder *recorder, struct bytes *batch)
{
	spool_submit(&recorder->spool, batch);
}

/* The books are closed. */
static struct sift_error *end_file(struct recorder *recorder, bool stopped)
{
	const struct record_options *options = recorder->options;
	scoped(memory) char *path = finished_name(options, record_names_by_time(options));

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
	if (record_names_by_time(options) && rename(options->output, path) < 0)
		return error_os(errno, "can't rename %s to %s", options->output, path);
	finished_hand_over(recorder, path, stopped);
	return NULL;
}

static struct sift_error *switch_file(struct recorder *recorder)
{
	scoped(relief) struct relief relief = {};

	recorder->target.wants_switch = false;
	trigger_served(&recorder->trigger);
	TRY(recorder_close_books(recorder, false, &relief));
	TRY(end_file(recorder, false));
	spool_destroy(&recorder->spool);
	TRY(begin_file(recorder));
	return destination_commit(&recorder->spool.destination, true);
}

static struct sift_error *go_on(struct recorder *recorder, struct spool_status status)
{
	const struct switch_output *when = &recorder->options->switch_output;

	recorder->due_ns =
		MIN(recorder->switch_ns, trigger_due_ns(&recorder->trigger, TRIGGER_PACE));
	if (when->on &&
	    (recorder->target.wants_switch || (when->bytes && status.size_bytes >= when->bytes) ||
	     clock_ns(CLOCK_MONOTONIC) >= recorder->due_ns))
		return switch_file(recorder);
	return NULL;
}

static struct sift_error *end(struct recorder *recorder)
{
	TRY(recorder_close_books(recorder, true, NULL));
	return end_file(recorder, true);
}

const struct course course_of_files = {begin_file, take_rounds, go_on, end};
