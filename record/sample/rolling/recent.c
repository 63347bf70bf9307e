#include "record/sample/rolling/recent.h"

#include "base/cleanup.h"
#include "format/body.h"
#include "format/waits.h"
#include "record/sample/rolling/accounts.h"
#include "record/sample/sample_start.h"

#define WRITING_BYTES MIB

static void open_stretch(struct recent *window, uint64_t time)
{
	vec_push(&window->stretches,
		 (struct kept_stretch){
			 .accounts = xcalloc(window->meta->events.count, sizeof(struct account)),
			 .start_ns = time});
}

void recent_open(struct recent *window, struct meta *meta, uint64_t time)
{
	*window = (struct recent){meta, .roll_call = roll_call_of_kernel,
				  .rolled_off =
					  xcalloc(meta->events.count, sizeof(struct rolled_off))};
	open_stretch(window, time);
}

/* False for a record that needs no task's name. */
static bool is_of_task(const struct record_header *outer, struct sample_start_record *task)
{
	const struct record_header *header = body_unwrap((struct record_header *)outer) ?: outer;
	const struct thread_times_record *times = record_as(thread_times, header);

	if (header->type == RECORD_SAMPLE)
		*task = *record_as(sample_start, header);
	else if (header->type == RECORD_THREAD_TIMES)
		*task = (struct sample_start_record){*header, .pid = times->pid, .tid = times->tid,
						     .time = times->time};
	return header->type == RECORD_SAMPLE || header->type == RECORD_THREAD_TIMES;
}

void recent_add(struct recent *window, struct bytes *batch)
{
	struct kept_stretch *open = &vec_last(&window->stretches);
	struct sample_start_record task;

	records_each(header, batch->data, batch->size) {
		if (is_of_task(header, &task))
			window->latest_ns = MAX(window->latest_ns, task.time);
		if (header->type == RECORD_ID_INDEX)
			bytes_add(&window->opening, header, header->size);
		else if (header->type != RECORD_FINISHED_INIT &&
			 !side_log_add(&window->side_log, window->meta, header))
			bytes_add(&open->records, header, header->size);
		if (header->type == RECORD_FINISHED_ROUND)
			vec_push(&open->rounds,
				 (struct recent_round){open->records.size, window->latest_ns});
	}
	if (batch->failed || open->records.failed || window->opening.failed)
		out_of_memory();
	batch->size = 0;
}

void recent_take_account(struct recent *window, const struct event *event, struct account *account)
{
	vec_last(&window->stretches).accounts[event->index] = account_take(account);
}

void recent_turn(struct recent *window, uint64_t end_ns, uint64_t closed_ns)
{
	struct bytes *ended = &vec_last(&window->stretches).records;

	if (ended->size)
		ended->data = xreallocarray(ended->data, ended->capacity = ended->size, 1);
	vec_last(&window->stretches).closed_ns = closed_ns;
	open_stretch(window, end_ns);
}

static void drop_oldest(struct recent *window)
{
	struct kept_stretch *oldest = window->stretches.items;

	vec_each(event, &window->meta->events) {
		struct account *account = &oldest->accounts[(*event)->index];
		struct rolled_off *gone = &window->rolled_off[(*event)->index];

		gone->count += account->total_count;
		/* Where every hit is a sample, the counter knows best how many there were. */
		gone->samples += account->totals_flags & TOTALS_HAS_COUNT &&
						 attr_samples_every_hit(&(*event)->attr.is)
					 ? account->total_count
					 : account->kept + account->total_filtered.count +
						   account->total_lost;
		account_destroy(account);
	}
	free(oldest->accounts);
	bytes_destroy(&oldest->records);
	vec_free(&oldest->rounds);
	memmove(oldest, oldest + 1, --window->stretches.count * sizeof(*oldest));
}

static void find_sampled(const struct recent *window, struct sampled_tasks *sampled,
			 struct sample_times *times)
{
	struct sample_start_record task;

	vec_each(stretch, &window->stretches) {
		records_each(header, stretch->records.data, stretch->records.size) {
			if (!is_of_task(header, &task))
				continue;
			sampled_tasks_add(sampled, task.pid, task.tid, task.time);
			if (header->type == RECORD_SAMPLE)
				*times = (struct sample_times){
					MIN(times->first ?: task.time, task.time),
					MAX(times->last, task.time)};
		}
	}
}

static void sweep_side_log(struct recent *window)
{
	scoped(sampled_tasks) struct sampled_tasks sampled = {};

	if (!side_log_wants_sweep(&window->side_log))
		return;
	find_sampled(window, &sampled, &(struct sample_times){});
	/* A ring may hold samples from just before the stretch's end. */
	side_log_sweep(&window->side_log, &sampled, excess(recent_end_ns(window), NS_PER_S),
		       &window->roll_call);
}

bool recent_trim(struct recent *window, struct recent_limits limits)
{
	const uint64_t end_ns = recent_end_ns(window);
	bool is_too_large = false;
	size_t bytes = 0;

	vec_each(stretch, &window->stretches)
		bytes += stretch->records.size;
	while (window->stretches.count > 2) {
		const bool is_old = excess(end_ns, window->stretches.items->closed_ns) >= limits.ns;
		const size_t rest = bytes - window->stretches.items->records.size;

		/* A burst can make one stretch of nearly all that there is. */
		if (!is_old && (bytes <= limits.bytes || rest < limits.bytes / 2))
			break;
		is_too_large |= !is_old;
		bytes = rest;
		drop_oldest(window);
	}
	sweep_side_log(window);
	return is_too_large;
}

uint64_t recent_length_ns(const struct recent *window)
{
	return excess(recent_end_ns(window), window->stretches.items->start_ns);
}

void recent_destroy(struct recent *window)
{
	while (window->stretches.count)
		drop_oldest(window);
	vec_free(&window->stretches);
	free(window->rolled_off);
	bytes_destroy(&window->opening);
	side_log_destroy(&window->side_log);
}

struct snapshot snapshot_take(struct recent *window)
{
	scoped(sampled_tasks) struct sampled_tasks sampled = {};
	struct snapshot snapshot = {window};
	struct sample_times times = {};

	find_sampled(window, &sampled, &times);
	side_log_choose(&window->side_log, &sampled, &snapshot.side_band);
	/* The first waits reach back to the window's start. */
	vec_each(event, &window->meta->events)
		if (attr_is_of_waits(&(*event)->attr.is))
			times.first = MIN(times.first, window->stretches.items->start_ns);
	meta_set_sample_times(window->meta, times.first, times.last);
	return snapshot;
}

static struct account sum_accounts(const struct recent *window, uint32_t event)
{
	const struct kept_stretch *latest = &vec_last(&window->stretches) - 1;
	struct account sum = account_copy(&latest->accounts[event]);

	for (const struct kept_stretch *older = window->stretches.items; older < latest; older++)
		account_add_earlier(&sum, &older->accounts[event]);
	sum.measured.rolled_off = window->rolled_off[event].samples;
	sum.measured.rolled_off_count = window->rolled_off[event].count;
	return sum;
}

/* Each round gets the side band that led up to it. */
static struct sift_error *write_rounds(const struct snapshot *snapshot, struct spool *spool,
				       struct bytes *batch)
{
	const struct recent *window = snapshot->window;
	size_t next = 0;

	side_log_copy(&window->side_log, &snapshot->side_band, &next, 0, batch);
	bytes_add_mark(batch, RECORD_FINISHED_INIT);
	vec_each(stretch, &window->stretches) {
		size_t start = 0;

		vec_each(round, &stretch->rounds) {
			side_log_copy(&window->side_log, &snapshot->side_band, &next,
				      round->latest_ns, batch);
			bytes_add(batch, stretch->records.data + start, round->end - start);
			start = round->end;
			if (batch->size >= WRITING_BYTES)
				TRY(spool_write(spool, batch));
		}
		if (start < stretch->records.size)
			bytes_add(batch, stretch->records.data + start,
				  stretch->records.size - start);
	}
	side_log_copy(&window->side_log, &snapshot->side_band, &next, UINT64_MAX, batch);
	return NULL;
}

struct sift_error *snapshot_write(const struct snapshot *snapshot, struct spool *spool,
				  enum encoding encoding)
{
	const struct recent *window = snapshot->window;
	const struct kept_stretch *latest = &vec_last(&window->stretches) - 1;
	scoped(bytes) struct bytes batch = {};

	vec_each(event, &window->meta->events)
		extension_add_description(&batch, encoding, *event,
					  &latest->accounts[(*event)->index]);
	bytes_add(&batch, window->opening.data, window->opening.size);
	TRY(write_rounds(snapshot, spool, &batch));
	vec_each(event, &window->meta->events) {
		scoped(account) struct account sum = sum_accounts(window, (*event)->index);

		extension_add_closing(&batch, encoding, *event, &sum);
	}
	TRY(spool_write(spool, &batch));
	return writer_finish(&spool->writer);
}

void snapshot_destroy(struct snapshot *snapshot)
{
	vec_free(&snapshot->side_band);
}
