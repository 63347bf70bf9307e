#include "replay/survey.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/reader.h"
#include "format/waits.h"
#include "replay/describer.h"

/* Is it what a rolling recorder held at one moment, so that another file may hold the same? */
static bool recording_is_window(const struct meta *meta)
{
	struct cursor cursor = meta_feature(meta, FEATURE_CMDLINE);

	for (uint32_t left = cursor_u32(&cursor); left && !cursor.overrun; left--) {
		const char *word = cursor_string(&cursor);

		if (equal(word, "--"))
			break;
		/* An option may be shortened for as long as it is the only one. */
		if (starts_with(word, "--kee") || starts_with(word, "--ov") || equal(word, "top"))
			return true;
	}
	return false;
}

static uint64_t identify_run(const struct meta *meta, const struct origin *origin)
{
	uint64_t run = hash_mix(origin->anchor.wall_ns, origin->anchor.own_ns);

	for (const char *letter = origin->hostname; *letter; letter++)
		run = hash_mix(run, (uint8_t)*letter);
	/* Counters are added as threads and CPUs turn up, but the first of each event stays. */
	vec_each(event, &meta->events)
		run = hash_mix(run, event_first_id(*event));
	return run ?: 1;
}

/* By its first sample, even what was written to a pipe has described itself. */
static bool measure(struct reader *reader, bool to_the_end, struct time_range *span)
{
	for (const struct record *record; succeeded(reader_next(reader, &record));) {
		if (!record)
			return true;
		if (record->header->type != RECORD_SAMPLE)
			continue;
		if (!to_the_end)
			return true;
		if (record->sample.time != NO_TIME)
			time_range_widen(
				span,
				(struct time_range){
					equal(record->event->name, WAITS_EVENT) &&
							attr_is_of_waits(&record->event->attr.is)
						? wait_start(&record->sample)
						: record->sample.time,
					record->sample.time});
	}
	return false;
}

struct survey survey_take(const char *path, enum survey_depth depth)
{
	scoped(reader) struct reader reader = {};
	struct survey survey = {};
	struct stat status = {};

	if (!equal(path, "-") && stat(path, &status) < 0)
		return survey;
	survey.is_stream = !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
	if (survey.is_stream || !succeeded(reader_open(&reader, path, &(struct reader_options){})))
		return survey;

	const struct sample_times stated = meta_sample_times(&reader.meta);
	const bool is_stated = stated.last && stated.first <= stated.last;
	const bool measures = depth == SURVEY_SAMPLES || (depth == SURVEY_SPAN && !is_stated);

	if ((measures || reader.input.is_pipe_mode) && !measure(&reader, measures, &survey.span))
		return (struct survey){};
	if (is_stated && !measures)
		survey.span = (struct time_range){stated.first, stated.last};

	const struct origin origin = describer_origin(&reader.meta);

	survey.is_known = true;
	survey.clock = origin.anchor;
	survey.file = hash_mix(status.st_dev, status.st_ino);
	if (origin.anchor.wall_ns && recording_is_window(&reader.meta))
		survey.window_run = identify_run(&reader.meta, &origin);
	return survey;
}

struct time_range survey_accounts(const char *path)
{
	scoped(reader) struct reader reader = {};
	struct time_range span = {};

	if (!succeeded(reader_open(&reader, path, &(struct reader_options){})))
		return span;
	for (const struct record *record; succeeded(reader_next(&reader, &record)) && record;) {
		const uint32_t type = record->header->type;

		if (type == RECORD_FILTERED_SAMPLES || type == RECORD_LOSS_SPAN ||
		    type == RECORD_THREAD_TIMES)
			time_range_widen(&span, (struct time_range){record->sample.time,
								    record->sample.time});
	}
	return span;
}
