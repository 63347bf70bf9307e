#include "record/sample/rolling/rolling.h"

#include "base/cleanup.h"
#include "format/writer.h"
#include "record/sample/sample_start.h"

#define FADING_SHARE (1.0 / 8)
/* Of the memory: what is left in use after it ran out, and from where less is shed. */
#define RELIEVED_SHARE 0.75
#define ROOMY_SHARE 0.5

static void open_interval(struct rolling *rolling)
{
	const size_t events = rolling->meta->events.count;

	vec_push(&rolling->intervals,
		 (struct interval){.accounts = xcalloc(events, sizeof(struct account)),
				   .expired = xcalloc(events, sizeof(struct drops))});
}

void rolling_open(struct rolling *rolling, struct meta *meta, size_t max_bytes)
{
	*rolling = (struct rolling){.meta = meta, .max_bytes = max_bytes};
	open_interval(rolling);
}

/* By chance and not by count, as events may come in a pattern. */
static bool expires(struct rolling *rolling, double share)
{
	rolling->dice = rolling->dice * UINT64_C(6364136223846793005) + 1;
	return (double)(int64_t)(rolling->dice >> 32) < share * (double)BIT(32);
}

static void expire(const struct rolling *rolling, struct interval *interval,
		   const struct record_header *header, struct sample *sample)
{
	const struct event *event = meta_event_of(rolling->meta, header, false);

	if (!event || !sample_decode(sample, &event->attr.is, header))
		return;
	interval->expired[event->index].count++;
	interval->expired[event->index].period += sample->period;
}

static void thin(struct rolling *rolling, struct interval *interval, double share)
{
	struct bytes *samples = &interval->samples;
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
		expire(rolling, interval, header, &sample);
		memmove(samples->data + kept, samples->data + run, at - run);
		kept += at - run;
		run = at + size;
	}
	memmove(samples->data + kept, samples->data + run, at - run);
	kept += at - run;
	rolling->sample_bytes -= samples->size - kept;
	samples->size = kept;
	if (kept < samples->capacity / 4 * 3)
		samples->data = xreallocarray(samples->data, samples->capacity = kept + 1, 1);
}

/* All intervals lose the same share, and so do those to come, which keeps their weights. */
static void make_room(struct rolling *rolling)
{
	const double left =
		RELIEVED_SHARE * (double)rolling->max_bytes / (double)rolling->sample_bytes;

	vec_each(interval, &rolling->intervals)
		thin(rolling, interval, 1 - left);
	rolling->shed_share = 1 - (1 - rolling->shed_share) * left;
}

void rolling_add(struct rolling *rolling, struct bytes *batch)
{
	struct interval *open = &vec_last(&rolling->intervals);
	struct sample sample = {};

	if (batch->failed)
		out_of_memory();
	records_each(header, batch->data, batch->size) {
		if (likely(header->type == RECORD_SAMPLE)) {
			if (unlikely(rolling->shed_share > 0) &&
			    expires(rolling, rolling->shed_share)) {
				expire(rolling, open, header, &sample);
				continue;
			}
			bytes_add(&open->samples, header, header->size);
			rolling->sample_bytes += header->size;
		} else if (header->type == RECORD_ID_INDEX) {
			bytes_add(&rolling->opening, header, header->size);
		} else if (header->type != RECORD_FINISHED_ROUND &&
			   header->type != RECORD_FINISHED_INIT &&
			   !side_log_add(&rolling->side_log, rolling->meta, header)) {
			bytes_add(&open->others, header, header->size);
		}
	}
	batch->size = 0;
	if (open->samples.failed || open->others.failed || rolling->opening.failed)
		out_of_memory();
	if (rolling->sample_bytes > rolling->max_bytes)
		make_room(rolling);
}

void rolling_take_account(struct rolling *rolling, const struct event *event,
			  struct account *account)
{
	vec_last(&rolling->intervals).accounts[event->index] = *account;
	*account = (struct account){.desc_flags = account->desc_flags};
}

static void drop_oldest(struct rolling *rolling)
{
	struct interval *oldest = rolling->intervals.items;

	rolling->sample_bytes -= oldest->samples.size;
	bytes_destroy(&oldest->samples);
	bytes_destroy(&oldest->others);
	for (size_t i = 0; i < rolling->meta->events.count; i++)
		account_destroy(&oldest->accounts[i]);
	free(oldest->accounts);
	free(oldest->expired);
	memmove(oldest, oldest + 1, --rolling->intervals.count * sizeof(*oldest));
}

void rolling_turn(struct rolling *rolling, uint64_t time, bool forgets)
{
	vec_last(&rolling->intervals).end_time = time;
	while (rolling->intervals.count > (forgets ? 1 : ROLLING_INTERVALS))
		drop_oldest(rolling);
	for (size_t i = 0; i + 1 < rolling->intervals.count; i++)
		thin(rolling, &rolling->intervals.items[i], FADING_SHARE);
	/* By no more than fading takes, so that the older samples only seem to fade faster. */
	if ((double)rolling->sample_bytes < ROOMY_SHARE * (double)rolling->max_bytes)
		rolling->shed_share = MAX(0, 1 - (1 - rolling->shed_share) / (1 - FADING_SHARE));
	open_interval(rolling);
}

static void add_drops(struct drops *sum, struct drops part)
{
	sum->count += part.count;
	sum->period += part.period;
}

/* `sum` is of later intervals, so its settings hold. */
static void add_coverage(struct coverage_record *sum, const struct coverage_record *part)
{
	sum->target_ns += part->target_ns;
	sum->running_ns += part->running_ns;
	sum->absent_ns += part->absent_ns;
	sum->twins_ns += part->twins_ns;
	sum->elsewhere_ns += part->elsewhere_ns;
	sum->setuid_ns += part->setuid_ns;
	sum->unfollowed_ns += part->unfollowed_ns;
	sum->count += part->count;
	sum->excluded += part->excluded;
	sum->excluded_of += part->excluded_of;
	/* A counter for each CPU has run on from interval to interval. The rest are of new tasks.
	 */
	sum->counters += excess(part->counters, part->cpus);
	sum->foreign += part->foreign;
	sum->undecided += part->undecided;
	sum->needed_pages = MAX(sum->needed_pages, part->needed_pages);
}

/* The latest interval's account of an event, with those before it added. */
static struct account sum_accounts(const struct rolling *rolling, uint32_t event)
{
	const struct interval *latest = &vec_last(&rolling->intervals) - 1;
	struct account sum = latest->accounts[event];

	sum.filter = sum.filter ? xstrdup(sum.filter) : NULL;
	sum.clauses = (__typeof__(sum.clauses)){};
	vec_each(clause, &latest->accounts[event].clauses)
		vec_push(&sum.clauses, (struct clause){xstrdup(clause->text), clause->drops});
	sum.measured.expired = latest->expired[event];
	for (const struct interval *older = rolling->intervals.items; older < latest; older++) {
		const struct account *part = &older->accounts[event];

		sum.kept += part->kept;
		sum.total_lost += part->total_lost;
		sum.total_count += part->total_count;
		add_drops(&sum.total_filtered, part->total_filtered);
		for (size_t i = 0; i < sum.clauses.count; i++)
			add_drops(&sum.clauses.items[i].drops, part->clauses.items[i].drops);
		add_coverage(&sum.measured, &part->measured);
		add_drops(&sum.measured.expired, older->expired[event]);
	}
	sum.kept -= sum.measured.expired.count;
	return sum;
}

static void find_sampled(const struct rolling *rolling, struct sampled_tasks *sampled)
{
	vec_each(interval, &rolling->intervals) {
		struct sample_start_record recent = {.time = UINT64_MAX};

		records_each(header, interval->samples.data, interval->samples.size) {
			const struct sample_start_record *sample = record_as(sample_start, header);

			sampled->last_time = MAX(sampled->last_time, sample->time);
			if (sample->tid == recent.tid && sample->pid == recent.pid &&
			    sample->time >= recent.time)
				continue;
			recent = *sample;
			sampled_tasks_add(sampled, sample->pid, sample->tid, sample->time);
		}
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
	for (; writing->next < writing->side_band.count &&
	       writing->side_band.items[writing->next].time <= until;
	     writing->next++) {
		const struct record_header *header = side_log_record(
			&writing->rolling->side_log, &writing->side_band.items[writing->next]);

		bytes_add(&writing->batch, header, header->size);
	}
}

static void add_mark(struct bytes *batch, enum record_type type)
{
	const struct record_header mark = {type, 0, sizeof(mark)};

	bytes_add(batch, &mark, sizeof(mark));
}

/* Each is one round. */
static struct sift_error *write_intervals(struct writing *writing)
{
	const struct rolling *rolling = writing->rolling;

	bytes_add(&writing->batch, rolling->opening.data, rolling->opening.size);
	add_side_band(writing, 0);
	add_mark(&writing->batch, RECORD_FINISHED_INIT);
	for (const struct interval *interval = rolling->intervals.items;
	     interval < &vec_last(&rolling->intervals); interval++) {
		add_side_band(writing, interval->end_time);
		bytes_add(&writing->batch, interval->others.data, interval->others.size);
		TRY(flush(writing));
		if (interval->samples.size)
			TRY(writer_write(&writing->writer, interval->samples.data,
					 interval->samples.size));
		add_mark(&writing->batch, RECORD_FINISHED_ROUND);
	}
	return NULL;
}

struct sift_error *rolling_write(struct rolling *rolling, int fd, enum encoding encoding)
{
	const struct interval *latest = &vec_last(&rolling->intervals) - 1;
	scoped(sampled_tasks) struct sampled_tasks sampled = {};
	scoped(writing) struct writing writing = {.rolling = rolling};

	find_sampled(rolling, &sampled);
	/* A ring may hold samples from just before the interval's end. */
	side_log_sweep(&rolling->side_log, &sampled, excess(latest->end_time, NS_PER_S));
	side_log_choose(&rolling->side_log, &sampled, &writing.side_band);
	meta_set_sample_times(rolling->meta, sampled.first_time, sampled.last_time);
	TRY(writer_open(&writing.writer, fd, rolling->meta, &(struct writer_options){}));
	vec_each(event, &rolling->meta->events)
		extension_add_description(&writing.batch, encoding, *event,
					  &latest->accounts[(*event)->index]);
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
	bytes_destroy(&rolling->opening);
	side_log_destroy(&rolling->side_log);
}
