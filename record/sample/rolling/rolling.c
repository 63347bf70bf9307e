#include "record/sample/rolling/rolling.h"

#include "base/cleanup.h"
#include "format/verdict.h"
#include "format/writer.h"
#include "record/sample/rolling/accounts.h"
#include "record/sample/sample_start.h"

#define FADING_SHARE (1.0 / 8)
/* Of an allowance: what is left in use after it ran out, and below which less is shed. */
#define RELIEVED_SHARE 0.75
#define ROOMY_SHARE 0.5

static void open_interval(struct rolling *rolling)
{
	vec_push(&rolling->intervals,
		 (struct interval){xcalloc(rolling->meta->events.count, sizeof(struct holding))});
}

void rolling_open(struct rolling *rolling, struct meta *meta, struct rolling_limits limits)
{
	*rolling = (struct rolling){meta, limits, .roll_call = roll_call_of_kernel,
				    .allowances =
					    xcalloc(meta->events.count, sizeof(struct allowance))};
	open_interval(rolling);
}

/* By chance and not by count, as events may come in a pattern. */
static bool expires(struct rolling *rolling, double share)
{
	rolling->dice = rolling->dice * UINT64_C(6364136223846793005) + 1;
	return (double)(int64_t)(rolling->dice >> 32) < share * (double)BIT(32);
}

/* `sample` is only to decode into. */
static void expire(struct holding *holding, const struct event *event,
		   const struct record_header *header, struct sample *sample)
{
	holding->expired.count++;
	holding->expired.period +=
		sample_decode(sample, &event->attr.is, header) ? sample->period : 0;
}

static void thin(struct rolling *rolling, struct interval *interval, const struct event *event,
		 double share)
{
	struct allowance *allowance = &rolling->allowances[event->index];
	struct holding *holding = &interval->holdings[event->index];
	struct bytes *samples = &holding->samples;
	size_t kept = 0, run = 0, at = 0;
	struct sample sample = {};

	if (!samples->size)
		return;
	for (size_t size; at < samples->size; at += size) {
		const struct record_header *header =
			(const struct record_header *)(samples->data + at);

		size = header->size;
		if (!expires(rolling, share))
			continue;
		expire(holding, event, header, &sample);
		allowance->samples--;
		memmove(samples->data + kept, samples->data + run, at - run);
		kept += at - run;
		run = at + size;
	}
	memmove(samples->data + kept, samples->data + run, at - run);
	kept += at - run;
	allowance->bytes -= samples->size - kept;
	samples->size = kept;
	if (kept < samples->capacity / 4 * 3)
		samples->data = xreallocarray(samples->data, samples->capacity = kept + 1, 1);
}

/* 1 where the event has used up its allowance. The side band's event has no samples. */
static double fullness(const struct rolling *rolling, size_t event)
{
	const struct allowance *allowance = &rolling->allowances[event];

	return fmax(share_of(allowance->samples, rolling->limits.samples),
		    share_of(allowance->bytes * (rolling->meta->events.count - 1),
			     rolling->limits.bytes));
}

/* All intervals lose the same share, and so do those to come, which keeps their weights. */
static void make_room(struct rolling *rolling, size_t event)
{
	struct allowance *allowance = &rolling->allowances[event];
	const double left = RELIEVED_SHARE / fullness(rolling, event);

	vec_each(interval, &rolling->intervals)
		thin(rolling, interval, rolling->meta->events.items[event], 1 - left);
	allowance->shed_share = 1 - (1 - allowance->shed_share) * left;
}

static void add_sample(struct rolling *rolling, const struct record_header *header,
		       struct sample *scratch)
{
	const struct event *event =
		meta_event_by_id(rolling->meta, record_as(sample_start, header)->id);

	if (unlikely(!event))
		return;

	struct holding *holding = &vec_last(&rolling->intervals).holdings[event->index];
	struct allowance *allowance = &rolling->allowances[event->index];

	if (expires(rolling, allowance->shed_share)) {
		expire(holding, event, header, scratch);
		return;
	}
	bytes_add(&holding->samples, header, header->size);
	if (holding->samples.failed)
		out_of_memory();
	allowance->samples++;
	allowance->bytes += header->size;
}

void rolling_add(struct rolling *rolling, struct bytes *batch)
{
	struct bytes *others = &vec_last(&rolling->intervals).others;
	struct sample scratch = {};

	records_each(header, batch->data, batch->size) {
		if (likely(header->type == RECORD_SAMPLE))
			add_sample(rolling, header, &scratch);
		else if (header->type == RECORD_ID_INDEX)
			bytes_add(&rolling->opening, header, header->size);
		else if (header->type != RECORD_FINISHED_ROUND &&
			 header->type != RECORD_FINISHED_INIT &&
			 !side_log_add(&rolling->side_log, rolling->meta, header))
			bytes_add(others, header, header->size);
	}
	if (batch->failed || others->failed || rolling->opening.failed)
		out_of_memory();
	batch->size = 0;
	for (size_t event = 0; event < rolling->meta->events.count; event++)
		if (fullness(rolling, event) > 1)
			make_room(rolling, event);
}

void rolling_take_account(struct rolling *rolling, const struct event *event,
			  struct account *account)
{
	vec_last(&rolling->intervals).holdings[event->index].account = account_take(account);
}

static void drop_oldest(struct rolling *rolling)
{
	struct interval *oldest = rolling->intervals.items;

	vec_each(event, &rolling->meta->events) {
		struct holding *holding = &oldest->holdings[(*event)->index];

		thin(rolling, oldest, *event, 1);
		bytes_destroy(&holding->samples);
		account_destroy(&holding->account);
	}
	bytes_destroy(&oldest->others);
	free(oldest->holdings);
	memmove(oldest, oldest + 1, --rolling->intervals.count * sizeof(*oldest));
}

void rolling_turn(struct rolling *rolling, uint64_t time, size_t intervals)
{
	vec_last(&rolling->intervals).end_time = time;
	while (rolling->intervals.count > intervals)
		drop_oldest(rolling);
	vec_each(event, &rolling->meta->events) {
		double *shed_share = &rolling->allowances[(*event)->index].shed_share;

		for (size_t i = 0; i + 1 < rolling->intervals.count; i++)
			thin(rolling, &rolling->intervals.items[i], *event, FADING_SHARE);
		/* Slowly, so that the older samples only seem to fade a little faster. */
		if (fullness(rolling, (*event)->index) < ROOMY_SHARE)
			*shed_share = fmax(0, 1 - (1 - *shed_share) / (1 - FADING_SHARE));
	}
	open_interval(rolling);
}

/* The latest interval's account of an event, with those before it added. */
static struct account sum_accounts(const struct rolling *rolling, uint32_t event)
{
	const struct interval *latest = &vec_last(&rolling->intervals) - 1;
	struct account sum = account_copy(&latest->holdings[event].account);

	sum.measured.expired = latest->holdings[event].expired;
	for (const struct interval *older = rolling->intervals.items; older < latest; older++) {
		account_add_earlier(&sum, &older->holdings[event].account);
		drops_add(&sum.measured.expired, older->holdings[event].expired);
	}
	sum.kept -= sum.measured.expired.count;
	return sum;
}

static void find_sampled(const struct bytes *samples, struct sampled_tasks *sampled)
{
	struct sample_start_record recent = {.time = UINT64_MAX};

	records_each(header, samples->data, samples->size) {
		const struct sample_start_record *sample = record_as(sample_start, header);

		sampled->last_time = MAX(sampled->last_time, sample->time);
		if (sample->tid == recent.tid && sample->pid == recent.pid &&
		    sample->time >= recent.time)
			continue;
		recent = *sample;
		sampled_tasks_add(sampled, sample->pid, sample->tid, sample->time);
	}
}

/* The records of one recording, on their way. */
struct writing {
	const struct rolling *rolling;
	struct writer writer;
	struct bytes batch;
	logged_vec side_band;
	size_t next; /* in that */
};

static void writing_destroy(struct writing *writing)
{
	writer_destroy(&writing->writer);
	bytes_destroy(&writing->batch);
	vec_free(&writing->side_band);
}

static struct sift_error *flush(struct writing *writing)
{
	TRY(bytes_check(&writing->batch));
	TRY(writer_write(&writing->writer, writing->batch.data, writing->batch.size));
	writing->batch.size = 0;
	return NULL;
}

static void add_side_band(struct writing *writing, uint64_t until)
{
	side_log_copy(&writing->rolling->side_log, &writing->side_band, &writing->next, until,
		      &writing->batch);
}

/* Each is one round. */
static struct sift_error *write_intervals(struct writing *writing)
{
	const struct rolling *rolling = writing->rolling;

	bytes_add(&writing->batch, rolling->opening.data, rolling->opening.size);
	add_side_band(writing, 0);
	bytes_add_mark(&writing->batch, RECORD_FINISHED_INIT);
	for (const struct interval *interval = rolling->intervals.items;
	     interval < &vec_last(&rolling->intervals); interval++) {
		add_side_band(writing, interval->end_time);
		bytes_add(&writing->batch, interval->others.data, interval->others.size);
		TRY(flush(writing));
		for (size_t i = 0; i < rolling->meta->events.count; i++) {
			const struct bytes *samples = &interval->holdings[i].samples;

			if (samples->size)
				TRY(writer_write(&writing->writer, samples->data, samples->size));
		}
		bytes_add_mark(&writing->batch, RECORD_FINISHED_ROUND);
	}
	return NULL;
}

struct sift_error *rolling_write(struct rolling *rolling, int fd, enum encoding encoding)
{
	const struct interval *latest = &vec_last(&rolling->intervals) - 1;
	scoped(sampled_tasks) struct sampled_tasks sampled = {};
	scoped(writing) struct writing writing = {.rolling = rolling};

	vec_each(interval, &rolling->intervals) {
		for (size_t i = 0; i < rolling->meta->events.count; i++)
			find_sampled(&interval->holdings[i].samples, &sampled);
	}
	/* A ring may hold samples from just before the interval's end. */
	side_log_sweep(&rolling->side_log, &sampled, excess(latest->end_time, NS_PER_S),
		       &rolling->roll_call);
	side_log_choose(&rolling->side_log, &sampled, &writing.side_band);
	meta_set_sample_times(rolling->meta, sampled.first_time, sampled.last_time);
	TRY(writer_open(&writing.writer, fd, rolling->meta, &(struct writer_options){}));
	vec_each(event, &rolling->meta->events)
		extension_add_description(&writing.batch, encoding, *event,
					  &latest->holdings[(*event)->index].account);
	TRY(write_intervals(&writing));
	vec_each(event, &rolling->meta->events) {
		scoped(account) struct account sum = sum_accounts(rolling, (*event)->index);

		extension_add_closing(&writing.batch, encoding, *event, &sum);
	}
	TRY(flush(&writing));
	return writer_finish(&writing.writer);
}

void rolling_destroy(struct rolling *rolling)
{
	while (rolling->intervals.count)
		drop_oldest(rolling);
	vec_free(&rolling->intervals);
	free(rolling->allowances);
	bytes_destroy(&rolling->opening);
	side_log_destroy(&rolling->side_log);
}
