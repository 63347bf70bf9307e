/* Where rounds go: through the refinery if one is needed, and to the course. */
#include "base/cleanup.h"
#include "record/sample/recorder.h"
#include "record/sample/sample_start.h"

/* Beyond this the rings are left to overflow, which the kernel counts. */
#define MAX_BACKLOG_BYTES (256 * MIB)

static void report_late_drops(void *context, uint32_t event, const struct filtered_record *drops,
			      struct bytes *out)
{
	struct recorder *recorder = context;
	struct track *track = &recorder->tracks.items[event];

	sieve_report_late(&track->sieve, *drops, recorder->options->encoding, &track->account, out);
}

struct sift_error *output_open_refinery(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct remarks remarks =
		options->quiet ? (struct remarks){} : options->target.remarks;
	scoped(memory) VEC(struct refinery_event) events = {};
	bool is_needed = false;

	vec_each(track, &recorder->tracks) {
		const struct event_spec *spec = recorder_spec_of(recorder, track);

		vec_push(&events, (struct refinery_event){spec->attr, spec->unwound_frames,
							  sieve_has_late_clauses(&track->sieve)
								  ? &track->sieve.filter
								  : NULL});
		is_needed |= spec->unwound_frames || vec_last(&events).filter;
	}
	if (!is_needed)
		return NULL;
	objects_describe(&recorder->objects, recorder->meta);
	return refinery_open(&recorder->refinery,
			     &(struct refinery_options){.meta = recorder->meta,
							.events = events.items,
							.remarks = remarks,
							.dropped = report_late_drops,
							.context = recorder});
}

/* Only here is it known that a sample has passed all of its filter. */
static void watch_for_trigger(struct recorder *recorder)
{
	const struct bytes *batch = &recorder->batch;
	bool has_trigger = false;

	vec_each(spec, &recorder->options->events)
		has_trigger |= spec->is_trigger;
	records_each(header, batch->data, has_trigger ? batch->size : 0) {
		const struct event *event = header->type == RECORD_SAMPLE
						    ? meta_event_of(recorder->meta, header, false)
						    : NULL;

		if (event && recorder->options->events.items[event->index].is_trigger) {
			trigger_pull(&recorder->trigger, record_as(sample_start, header)->time);
			return;
		}
	}
}

void output_pass_on(struct recorder *recorder, bool all)
{
	struct bytes *batch = &recorder->batch;

	if (recorder->refinery && batch->size)
		refinery_submit(recorder->refinery, batch);
	if (recorder->refinery && !recorder->refinery_error)
		recorder->refinery_error = refinery_collect(recorder->refinery, batch, all);
	if (!batch->size && !batch->failed)
		return;
	watch_for_trigger(recorder);
	recorder->course->take_rounds(recorder, batch);
}

void output_end_round(struct recorder *recorder)
{
	bytes_add_mark(&recorder->batch, RECORD_FINISHED_ROUND);
}

struct spool_status output_status(struct recorder *recorder)
{
	struct spool_status status = spool_status(&recorder->spool);

	status.full |= recorder->refinery &&
		       refinery_backlog_bytes(recorder->refinery) >= MAX_BACKLOG_BYTES;
	status.failed |= recorder->refinery_error != NULL;
	return status;
}
