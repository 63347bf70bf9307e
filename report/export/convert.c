/*
 * Records are copied, except for those that the writer makes from what the reader has learnt: the
 * ones that describe a pipe, and the ledger's, which may change their encoding or gain a filter.
 */
#include "report/export/convert.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "format/destination.h"
#include "format/identity.h"
#include "format/saved.h"
#include "format/writer.h"
#include "replay/sequencer.h"
#include "replay/trials.h"
#include "report/export/unwind_stage.h"

#define BATCH_BYTES MIB
#define DROPS_INTERVAL_NS (100 * NS_PER_MS)

struct converter {
	const struct convert_options *options;
	struct reader *reader;
	const struct refilter *refilter;
	struct destination destination;
	struct writer writer;
	struct bytes batch;
	bool started;
	const char *input;	  /* NULL if it is no file */
	struct timespec modified; /* of the input; 0 for a stream */
	bool is_dated;
	u32_vec first_clause; /* by event: where the filter's clauses start, plus 1; 0: undescribed
			       */
	VEC(struct filtered_record) drops; /* not yet written */
	struct table drops_by_key;
	struct unwind_stage stage; /* only if it unwinds */
	struct stamper stamper;
};

static void converter_destroy(struct converter *converter)
{
	writer_destroy(&converter->writer);
	destination_destroy(&converter->destination);
	bytes_destroy(&converter->batch);
	vec_free(&converter->first_clause);
	vec_free(&converter->drops);
	table_destroy(&converter->drops_by_key);
	unwind_stage_destroy(&converter->stage);
	stamper_destroy(&converter->stamper);
}

static struct account *account_of(const struct converter *converter, const struct event *event)
{
	return &converter->reader->ledger.accounts.items[event->index];
}

static bool unwinds(const struct converter *converter, const struct event *event)
{
	return converter->options->unwinds && attr_has_dumps(&event->attr.is);
}

/* What the file says of the event's filter so far, with ours after it. */
static void describe(struct converter *converter, const struct event *event)
{
	const struct account *known = account_of(converter, event);
	const struct refilter *refilter = converter->refilter;
	scoped(account) struct account both = {.desc_flags = known->desc_flags};

	both.desc_flags |= unwinds(converter, event) ? DESC_UNWOUND : 0;
	both.filter = known->filter ? xstrdup(known->filter) : NULL;
	vec_each(clause, &known->clauses)
		vec_push(&both.clauses, (struct clause){.text = xstrdup(clause->text)});
	if (refilter->filter.text && !event_is_dummy(event))
		refilter_describe(refilter, &both);
	vec_extend(&converter->first_clause, event->index + 1);
	converter->first_clause.items[event->index] = (uint32_t)known->clauses.count + 1;
	extension_add_description(&converter->batch, converter->options->encoding, event, &both);
}

static bool is_described(const struct converter *converter, const struct event *event)
{
	return event->index < converter->first_clause.count &&
	       converter->first_clause.items[event->index];
}

static void write_drops(struct converter *converter)
{
	vec_each(record, &converter->drops)
		extension_add_filtered(&converter->batch, converter->options->encoding, record);
	converter->drops.count = 0;
	table_destroy(&converter->drops_by_key);
}

/* Of the output, as far as the input has been read. */
static struct sift_error *update_meta(struct converter *converter, struct meta **result)
{
	struct meta *meta = *result = &converter->reader->meta;

	/* These hold offsets into the old file, or describe its directory. */
	meta->has_feature[FEATURE_DIR_FORMAT] = meta->has_feature[FEATURE_AUXTRACE] = false;
	meta->has_feature[FEATURE_BUILD_ID] |= meta->features[FEATURE_BUILD_ID].size != 0;
	if (!converter->options->unwinds)
		return NULL;
	*result = &converter->stage.meta;
	return unwind_stage_update_meta(&converter->stage);
}

/* The writer starts late, when a pipe has had its say about its events. */
static struct sift_error *flush(struct converter *converter)
{
	const struct convert_options *options = converter->options;
	struct bytes *ready = &converter->batch;
	struct meta *meta;

	TRY(bytes_check(&converter->batch));
	if (options->unwinds)
		ready = unwind_stage_take_ready(&converter->stage, &converter->batch);
	TRY(bytes_check(ready));
	/* The reading goes on, so that the refusal can name all that is missing. */
	if (unwind_stage_refuses(&converter->stage)) {
		ready->size = 0;
		return NULL;
	}
	if (!converter->started) {
		TRY(update_meta(converter, &meta));
		TRY(writer_open(
			&converter->writer, converter->destination.fd, meta,
			&(struct writer_options){.pipe_mode = options->pipe_mode ||
							      converter->destination.is_stream,
						 .zstd_level = options->zstd_level,
						 .attr_size = (uint32_t)options->attr_size}));
	}
	converter->started = true;
	TRY(writer_write(&converter->writer, ready->data, ready->size));
	ready->size = 0;
	return NULL;
}

static struct sift_error *copy(struct converter *converter, const struct record_header *header)
{
	size_t start = bytes_begin_record(&converter->batch, header, header->size);

	if (header->size % 8 && header->size < UINT16_MAX - 8 &&
	    !record_is_from_kernel(header->type))
		bytes_end_record(&converter->batch, start);
	return converter->batch.size >= BATCH_BYTES ? flush(converter) : NULL;
}

/* One record stands for the drops of an event, a CPU and a clause in one interval. */
static struct filtered_record *drops_like(struct converter *converter, struct filtered_record drop)
{
	const uint64_t interval = drop.time / DROPS_INTERVAL_NS;
	const uint64_t hash =
		hash_mix(hash_mix(drop.id, (uint64_t)drop.cpu << 32 | drop.clause), interval);
	struct table_walk walk;

	for (uint32_t i = table_first(&converter->drops_by_key, hash, &walk); i != TABLE_NONE;
	     i = table_next(&converter->drops_by_key, &walk)) {
		struct filtered_record *known = &converter->drops.items[i];

		if (known->id == drop.id && known->cpu == drop.cpu &&
		    known->clause == drop.clause && known->time / DROPS_INTERVAL_NS == interval)
			return known;
	}
	table_add(&converter->drops_by_key, hash, (uint32_t)converter->drops.count);
	vec_push(&converter->drops, drop);
	return &vec_last(&converter->drops);
}

static void add_drop(struct converter *converter, const struct record *record, uint32_t clause)
{
	const struct sample *sample = &record->sample;
	const uint64_t time = sample->time == NO_TIME ? 0 : sample->time;

	if (!is_described(converter, record->event))
		describe(converter, record->event);

	struct filtered_record *drops = drops_like(
		converter, (struct filtered_record){
				   .id = event_first_id(record->event),
				   .time = time,
				   .cpu = sample->cpu,
				   .clause = converter->first_clause.items[record->event->index] -
					     1 + clause});

	drops->time = MAX(drops->time, time);
	drops->count++;
	drops->period += sample->period;
}

static struct sift_error *on_sample(void *context, struct sequencer *sequencer,
				    const struct record *record, uint32_t clause)
{
	struct converter *converter = context;

	if (converter->options->stamping == STAMP_HIT)
		stamper_take_sample(&converter->stamper, sequencer, record);
	if (clause != FILTER_KEPT) {
		add_drop(converter, record, clause);
		return NULL;
	}
	if (record->sample.read_count && converter->refilter->filter.text)
		return error_usage(
			"the samples of '%s' were recorded with :S, so each weighs what was "
			"counted since the one before, and none can be left out of the file. Give "
			"--filter to report or script instead",
			record->event->name);
	if (!converter->options->unwinds)
		return copy(converter, record->header);
	if (unwinds(converter, record->event) && !is_described(converter, record->event))
		describe(converter, record->event);
	unwind_stage_leave_gap(&converter->stage, &converter->batch);
	return converter->stage.rewritten.size >= BATCH_BYTES ? flush(converter) : NULL;
}

static void work(void *context, struct worker *worker, const struct batch *batch)
{
	struct converter *converter = context;

	unwind_stage_work(&converter->stage, worker, batch);
}

static void join(void *context, const struct batch *batch)
{
	struct converter *converter = context;

	unwind_stage_join(&converter->stage, batch);
}

/*
 * A file that the recording can't identify is believed only if it is older than the recording,
 * whose date the output must therefore state: its own will be later.
 */
static void date_before_map(struct converter *converter, const struct record *map)
{
	const struct meta *meta = &converter->reader->meta;
	const struct recording_date_record date = {{.type = RECORD_RECORDING_DATE},
						   map->event ? event_first_id(map->event) : 0,
						   timespec_ns(converter->modified)};

	if (converter->is_dated || !date.ended_ns || meta->has_feature[FEATURE_CLOCK_DATA] ||
	    record_mode(map->header) != MODE_USER || map->header->misc & MISC_MMAP_BUILD_ID ||
	    !map->event || !meta_event_by_id(meta, date.id))
		return;
	converter->is_dated = true;
	extension_add(&converter->batch, converter->options->encoding, &date.header, sizeof(date));
}

static struct sift_error *copy_map(struct converter *converter, struct sequencer *sequencer,
				   const struct record *record)
{
	const enum stamping stamping = converter->options->stamping;
	const struct build_id id = stamping >= STAMP_ALL
					   ? stamper_take_map(&converter->stamper, sequencer,
							      record_as(mmap, record->header))
					   : (struct build_id){};

	date_before_map(converter, record);
	if (stamping != STAMP_MAPS || !id.size || record->header->type != RECORD_MMAP2)
		return copy(converter, record->header);

	scoped(memory) struct mmap2_record *map =
		memcpy(xcalloc(1, record->header->size), record->header, record->header->size);

	map->header.misc |= MISC_MMAP_BUILD_ID;
	map->build_id_size = id.size;
	memset(map->reserved, 0, sizeof(map->reserved));
	memcpy(map->build_id, id.bytes, sizeof(id.bytes));
	return copy(converter, &map->header);
}

static struct sift_error *on_other(void *context, struct sequencer *sequencer,
				   const struct record *record, bool after)
{
	struct converter *converter = context;
	const struct record_header *header = record->header;

	/* Nothing can be written that lies behind a sample which is still being worked on. */
	if (converter->stage.gaps.count &&
	    (header->type == RECORD_AUXTRACE || converter->batch.size >= BATCH_BYTES))
		sequencer_drain(sequencer);
	if (header->type == RECORD_MMAP || header->type == RECORD_MMAP2)
		return after ? copy_map(converter, sequencer, record) : NULL;
	switch (after ? RECORD_EVENT_TOTALS : header->type) {
	case RECORD_ATTR:
	case RECORD_FEATURE:
	case RECORD_EVENT_TYPE:
	case RECORD_TRACING_DATA:
	case RECORD_BUILD_ID:
	case RECORD_EVENT_TOTALS:
		return NULL;
	case RECORD_EVENT_UPDATE:
		return record_as(event_update, header)->subtype == UPDATE_NAME
			       ? NULL
			       : copy(converter, header);
	case RECORD_LOST_SAMPLES:
		return header->misc & MISC_LOST_IS_FILTERED ? NULL : copy(converter, header);
	case RECORD_FILTER_DESC:
		describe(converter, record->event);
		return NULL;
	case RECORD_FILTERED_SAMPLES:
		extension_add_filtered(&converter->batch, converter->options->encoding,
				       record_as(filtered, header));
		return NULL;
	case RECORD_LOSS_SPAN:
	case RECORD_EVENT_COVERAGE:
	case RECORD_MAP_IDENTITY:
	case RECORD_RECORDING_DATE:
	case RECORD_THREAD_TIMES:
		converter->is_dated |= header->type == RECORD_RECORDING_DATE;
		extension_add(&converter->batch, converter->options->encoding, header,
			      header->size);
		return NULL;
	case RECORD_AUXTRACE:
		TRY(flush(converter));
		if (converter->reader->payload.size != record_as(auxtrace, header)->payload_size)
			return NULL;
		return writer_write_with_payload(&converter->writer, header,
						 &converter->reader->payload);
	case RECORD_FINISHED_ROUND:
		write_drops(converter);
		/* The files of a directory are read in turns, so their rounds no longer hold. */
		return converter->reader->lanes.count > 1 ? NULL : copy(converter, header);
	default:
		return copy(converter, header);
	}
}

/* perf's flagged total, which has no time, CPU or clause, becomes one FILTERED_SAMPLES record. */
static void close_account(struct converter *converter, const struct event *event, bool was_whole)
{
	struct account *account = account_of(converter, event);
	enum encoding encoding = converter->options->encoding;
	uint64_t total = ledger_balance(&converter->reader->ledger, event).filtered;
	struct filtered_record rest = {
		.id = event_first_id(event), .cpu = ANY_CPU, .clause = UNKNOWN_CLAUSE};

	if (!account->described && !account->filter && !total && !is_described(converter, event))
		return;
	if (!is_described(converter, event))
		extension_add_description(&converter->batch, encoding, event, account);
	if (!account->closed)
		account->total_filtered =
			(struct drops){total, account->flagged ? 0 : account->filtered.period};
	rest.count = total - MIN(total, account->filtered.count);
	rest.period = account->total_filtered.period -
		      MIN(account->total_filtered.period, account->filtered.period);
	if (rest.count)
		extension_add_filtered(&converter->batch, encoding, &rest);
	account->totals_flags |= was_whole ? 0 : TOTALS_CUT_SHORT;
	extension_add_totals(&converter->batch, encoding, event, account);
}

/* Those of the file that it replaces go, unless they are the input's. */
static struct sift_error *hand_on_objects(const struct converter *converter)
{
	const char *output = converter->options->output;
	scoped(fd) int from = converter->input ? saved_open(converter->input, false) : -1;
	scoped(fd) int to = saved_open(output, false);
	struct stat ours, theirs;

	if (fstat(from, &ours) == 0 && fstat(to, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
	    ours.st_ino == theirs.st_ino)
		return NULL;
	/* What comes on stdin may be that very file. */
	if (!converter->input)
		return NULL;
	saved_remove(output);

	const int errnum = saved_share(converter->input, output);

	return errnum ? error_os(errnum, "can't copy the saved objects to %s" SAVED_OBJECTS_SUFFIX,
				 output)
		      : NULL;
}

static struct sift_error *finish(struct converter *converter)
{
	const struct reader *reader = converter->reader;
	bool was_whole = reader_is_complete(reader);
	struct meta *meta;

	TRY(unwind_stage_tell_losses(&converter->stage));
	write_drops(converter);
	vec_each(event, &reader->meta.events)
		close_account(converter, *event, was_whole);
	TRY(flush(converter));
	TRY(update_meta(converter, &meta));
	TRY(writer_finish(&converter->writer));
	if (converter->destination.is_stream)
		return NULL;
	/* As gzip does. Of a recording whose events have no ids, this is the only date. */
	if (converter->modified.tv_sec)
		futimens(converter->destination.fd,
			 (struct timespec[]){{.tv_nsec = UTIME_OMIT}, converter->modified});
	/* The input may have the same name, so the new file must be on the disk before it takes
	 * that. */
	if (fsync(converter->destination.fd) < 0)
		return error_new("can't write the recording to the disk. The input is as it was");
	TRY(destination_commit(&converter->destination, false));
	return hand_on_objects(converter);
}

static struct timespec date_of(const struct recording *recording)
{
	struct stat status;

	if (recording->path ? stat(recording->path, &status) : fstat(STDIN_FILENO, &status))
		return (struct timespec){recording->modified};
	/* A stream may be live, and then its files may be newer than its start. */
	return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? status.st_mtim
								  : (struct timespec){};
}

struct sift_error *convert_run(const struct convert_options *options,
			       const struct workshop *workshop)
{
	scoped(converter) struct converter converter = {.options = options};
	const struct consumer consumer = {.context = &converter,
					  .sample = on_sample,
					  .other = on_other,
					  .work = options->unwinds ? work : NULL,
					  .join = options->unwinds ? join : NULL,
					  .needs_machine = options->stamping,
					  .keeps_groups = true,
					  .keeps_payloads = true};
	scoped(replay) struct replay replay = {};

	TRY(replay_open(&replay, workshop, &options->replay, &consumer));
	converter.reader = sequencer_reader(*replay.sequencers.items);
	converter.refilter = sequencer_refilter(*replay.sequencers.items);
	converter.input = replay.recordings.items[0]->path;
	converter.modified = date_of(replay.recordings.items[0]);
	if (options->unwinds)
		unwind_stage_open(&converter.stage, &replay);
	TRY(destination_open(&converter.destination, options->output));
	/* A file has its build ids in its header, and a pipe among its records. */
	converter.stamper = (struct stamper){
		&options->known_ids, options->pipe_mode || converter.destination.is_stream
					     ? &converter.batch
					     : &converter.reader->meta.features[FEATURE_BUILD_ID]};
	TRY(replay_run(&replay));
	stamper_tell_unproven(&converter.stamper, &options->replay.remarks);

	scoped(error) struct sift_error *damage = replay_damage(&replay);

	if (!converter.reader->meta.events.count)
		return take(damage);
	TRY(trials_check_binaries(&replay));
	TRY(finish(&converter));
	return damage ? error_advise(take(damage), "What could be read is now in %s",
				     options->output)
		      : NULL;
}
