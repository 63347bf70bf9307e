#include "replay/sequencer.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "replay/conveyor.h"
#include "replay/deferred.h"
#include "replay/describer.h"
#include "replay/parking.h"
#include "replay/waits/wall.h"
#include "replay/weights.h"
#include "symbols/simpleperf/embedded.h"

#define RECORDS_BETWEEN_CHECKS 1024

struct sequencer {
	struct replay *replay;
	const struct consumer *consumer;
	struct recording recording;
	struct reader reader;
	struct parking parking;
	struct machine machine;
	struct refilter refilter;
	struct deferred deferred;
	struct weights weights;
	struct conveyor conveyor;
	struct describer describer;
	struct wall wall;
	struct chunk *chunk; /* of the sample that the wall stage has; or NULL */

	bool follows_wall;
	bool follows_machine;
	bool is_called_off;
	bool is_switched_off;	    /* by --switch-on and --switch-off */
	bool has_trials;	    /* the filter has late clauses */
	bool awaits_chains;	    /* a sample whose chain is deferred is held until that comes */
	struct sift_error *failure; /* of the consumer, when it was told a verdict */
	bool is_picky;		    /* there is a filter, a time range or a CPU list */
	bool shares_jit_clock;	    /* see struct batch */
	VEC(bool) admitted;	    /* by event */
	uint64_t done_bytes;
};

const struct recording *sequencer_recording(const struct sequencer *sequencer)
{
	return &sequencer->recording;
}

struct reader *sequencer_reader(struct sequencer *sequencer)
{
	return &sequencer->reader;
}

const struct refilter *sequencer_refilter(const struct sequencer *sequencer)
{
	return &sequencer->refilter;
}

const struct name *sequencer_comm(struct sequencer *sequencer, uint32_t pid, uint32_t tid)
{
	return machine_comm(&sequencer->machine, machine_thread(&sequencer->machine, pid, tid));
}

const struct binary *sequencer_binary_at(struct sequencer *sequencer, uint32_t pid, uint32_t tid,
					 uint64_t address)
{
	const struct map *map =
		maps_find(&machine_thread(&sequencer->machine, pid, tid)->space->maps, address);

	return map && map->is_code ? map->binary : NULL;
}

const struct batch *sequencer_batch(struct sequencer *sequencer, size_t bytes)
{
	struct conveyor *conveyor = &sequencer->conveyor;

	if (conveyor->open && conveyor->open->bytes >= BATCH_BYTES)
		conveyor_send(conveyor);
	conveyor_open_batch(conveyor)->bytes += bytes;
	return conveyor->open;
}

void sequencer_drain(struct sequencer *sequencer)
{
	conveyor_drain(&sequencer->conveyor);
}

static void pause_for_consumer(struct sequencer *sequencer)
{
	const struct consumer *consumer = sequencer->consumer;

	if (consumer->pause && !consumer->pause(consumer->context, sequencer))
		sequencer->is_called_off = true;
}

static void catch_up(void *context)
{
	struct sequencer *sequencer = context;

	sequencer_drain(sequencer);
	if (sequencer->consumer->out)
		out_flush(sequencer->consumer->out);
	pause_for_consumer(sequencer);
}

struct sequencer *sequencer_new(struct replay *replay, uint32_t index)
{
	struct sequencer *sequencer = xnew(struct sequencer);

	sequencer->replay = replay;
	sequencer->consumer = replay->consumer;
	sequencer->recording = (struct recording){.index = index,
						  .meta = &sequencer->reader.meta,
						  .ledger = &sequencer->reader.ledger,
						  .header = &sequencer->reader.header};
	sequencer->conveyor = (struct conveyor){replay, &sequencer->recording};
	machine_open(&sequencer->machine, replay->workshop.binaries, &sequencer->reader.meta,
		     index);
	sequencer->machine.prefetches = replay->consumer->needs_symbols;
	return sequencer;
}

static struct sift_error *open_reader(struct sequencer *sequencer, const char *path,
				      const struct reader_options *reading)
{
	const struct replay_options *options = sequencer->replay->options;

	if (options->queue)
		return reader_open_source(&sequencer->reader, source_of_queue(options->queue),
					  reading);
	if (!options->rolling.written_ns)
		return reader_open(&sequencer->reader, path, reading);

	const int fd = fcntl(options->rolling.fd, F_DUPFD_CLOEXEC, 0);

	sequencer->recording.name = "top";
	return fd < 0 ? error_os(errno, "can't read the recording")
		      : reader_open_source(&sequencer->reader, source_of_fd(fd), reading);
}

static void prepare_trials(struct sequencer *sequencer)
{
	const struct filter *filter = &sequencer->refilter.filter;

	sequencer->has_trials = sequencer->follows_machine = true;
	sequencer->awaits_chains |= (filter->late_kinds & KIND_BIT(TERM_STACK)) != 0;
	sequencer->conveyor.filter = filter;
	sequencer->conveyor.sequencer = sequencer;
}

static struct sift_error *take_span(void *context, const struct wall_sample *span);

static void prepare_wall(struct sequencer *sequencer)
{
	sequencer->follows_wall = sequencer->follows_machine = true;
	sequencer->recording.wall.options = sequencer->replay->options->wall;
	sequencer->wall = (struct wall){
		&sequencer->recording, &sequencer->machine, &sequencer->replay->parser_lock,
		sequencer->consumer->keeps_events ? NULL : take_span, sequencer};
	wall_open(&sequencer->wall);
}

struct sift_error *sequencer_open(struct sequencer *sequencer, const char *path)
{
	const struct replay_options *options = sequencer->replay->options;
	const struct workshop *workshop = &sequencer->replay->workshop;
	const struct consumer *consumer = sequencer->consumer;
	struct recording *recording = &sequencer->recording;
	struct reader_options reading = {.samples_may_mix = consumer->only_adds,
					 .keep_payloads = consumer->keeps_payloads,
					 .crew = workshop->crew};
	uint64_t total_bytes;

	recording->path = equal(path, "-") ? NULL : path;
	recording->name = recording->path ?: "stdin";
	chronicle_place(&sequencer->replay->chronicle, recording);
	sequencer->refilter.pieces = &sequencer->replay->chronicle.pieces;
	TRY(refilter_open(&sequencer->refilter, options->filter));
	TRY(selection_open(&recording->selection, &options->selection,
			   binaries_names(workshop->binaries)));
	sequencer->is_picky = options->filter || recording->selection.by_moment;
	sequencer->is_switched_off = options->selection.switch_on != NULL;
	sequencer->follows_machine = consumer->work || consumer->needs_machine ||
				     refilter_needs_machine(&sequencer->refilter);
	sequencer->awaits_chains = consumer->work;
	if (filter_has_late_clauses(&sequencer->refilter.filter))
		prepare_trials(sequencer);
	if (options->wall.is_on)
		prepare_wall(sequencer);
	reading.samples_may_mix &= !options->wall.is_on && !options->selection.switch_on &&
				   !options->selection.switch_off;
	reading.ordered = sequencer->follows_machine;
	if (consumer_reads_in_turn(consumer))
		reading.idle = (struct idle_hook){catch_up, sequencer};

	struct sift_error *error = open_reader(sequencer, path, &reading);

	if (error)
		return error_context(error, "%s", recording->name);
	recording->is_pipe_mode = sequencer->reader.input.is_pipe_mode;
	recording->modified = sequencer->reader.input.modified;
	reader_progress(&sequencer->reader, &total_bytes);
	sequencer->replay->total_bytes += total_bytes;
	remark_verbose(&options->remarks, "opened %s, in the format of a %s, for %u workers",
		       recording->name, recording->is_pipe_mode ? "pipe" : "file",
		       crew_size(workshop->crew));
	sequencer->describer = (struct describer){
		recording, &sequencer->reader.meta, &sequencer->machine, &sequencer->conveyor,
		sequencer->reader.input.seekable && !options->rolling.written_ns};
	embedded_add(workshop->binaries, recording->path, &sequencer->reader.meta);
	describer_begin(&sequencer->describer);
	sequencer->machine.keeps_departed = meta_has_perf_waits(recording->meta);
	if (recording->index)
		parking_enter(&sequencer->parking, &sequencer->reader, recording->path);
	return NULL;
}

static __attribute__((noinline)) struct sift_error *admit(struct sequencer *sequencer,
							  const struct event *event)
{
	const struct consumer *consumer = sequencer->consumer;

	vec_extend(&sequencer->admitted, event->index + 1);
	sequencer->admitted.items[event->index] = true;
	return consumer->admit ? consumer->admit(consumer->context, sequencer, event) : NULL;
}

/* Most samples of a thread find the scene that its last one made. */
static inline uint32_t scene_of(struct sequencer *sequencer, struct batch *batch,
				struct thread *thread, const struct name *cgroup)
{
	if (likely(thread->scene < batch->scenes.count &&
		   machine_looks_like(&sequencer->machine, thread, cgroup,
				      &batch->scenes.items[thread->scene])))
		return thread->scene;
	vec_push(&batch->scenes, machine_scene(&sequencer->machine, thread, cgroup));
	return thread->scene = (uint32_t)batch->scenes.count - 1;
}

/* `chunk` is NULL for a record that is in none. */
static inline struct batched batch_record(struct sequencer *sequencer, struct batch *batch,
					  const struct record *record, struct chunk *chunk,
					  struct thread *thread)
{
	const struct record_header *header = record->header;
	const struct name *cgroup =
		record->event->attr.is.sample_type & PERF_SAMPLE_CGROUP
			? machine_cgroup(&sequencer->machine, record->sample.cgroup)
			: NULL;

	if (likely(chunk)) {
		batch_hold_chunk(batch, chunk);
	} else {
		vec_push(&batch->made_up, memcpy(xcalloc(header->size, 1), header, header->size));
		header = vec_last(&batch->made_up);
	}
	batch->shares_jit_clock = sequencer->shares_jit_clock;
	return (struct batched){header,
				record->event,
				record->event,
				record->sample.period,
				scene_of(sequencer, batch, thread, cgroup),
				(uint16_t)batch->samples.count};
}

/* It goes with the hit that is added next. */
static void add_span(struct sequencer *sequencer, const struct wall_sample *span, uint64_t end_time)
{
	struct batch *batch = conveyor_open_batch(&sequencer->conveyor);
	const struct record *waker = span->waker;
	struct span added = {end_time, span->state, span->is_spread, span->waker_is_interrupt};

	if (waker)
		added.waker = batch_record(
			sequencer, batch, waker, NULL,
			machine_thread(&sequencer->machine, waker->sample.pid, waker->sample.tid));
	vec_push(&batch->spans, added);
}

static inline struct sift_error *add_hit(struct sequencer *sequencer, const struct record *record,
					 struct chunk *chunk, const struct event *event,
					 uint64_t period)
{
	const struct selection *selection = &sequencer->recording.selection;
	const struct sample *sample = &record->sample;
	struct machine *machine = &sequencer->machine;
	struct thread *thread = machine_thread(machine, sample->pid, sample->tid);
	const struct name *comm = thread->comm ?: machine_comm(machine, thread);
	const bool is_chosen = !selection->by_task || selection_has_task(selection, sample, comm);

	if (unlikely(event->index >= sequencer->admitted.count ||
		     !sequencer->admitted.items[event->index]) &&
	    is_chosen)
		TRY(admit(sequencer, event));

	struct batch *batch = sequencer->conveyor.open ?: conveyor_open_batch(&sequencer->conveyor);
	struct batched batched = batch_record(sequencer, batch, record, chunk, thread);

	batched.event = event;
	batched.period = period;
	batched.is_chosen_task = is_chosen;
	vec_push(&batch->samples, batched);
	batch->bytes += record->header->size;
	if (unlikely(batch->samples.count == BATCH_SAMPLES || batch->bytes >= BATCH_BYTES))
		conveyor_send(&sequencer->conveyor);
	return NULL;
}

static struct sift_error *add_counters(struct sequencer *sequencer, const struct record *record,
				       struct chunk *chunk, bool is_kept)
{
	const struct sample *sample = &record->sample;

	for (uint32_t i = 0; i < sample->read_count; i++) {
		uint64_t period = weights_take(&sequencer->weights, sample, i);
		const struct event *event =
			meta_event_by_id(&sequencer->reader.meta, sample_counter(sample, i).id);

		if (is_kept && event && period)
			TRY(add_hit(sequencer, record, chunk, event, period));
	}
	return NULL;
}

static bool passes_switches(struct sequencer *sequencer, const struct event *event)
{
	const struct selection_options *options = &sequencer->replay->options->selection;
	const char *awaited = sequencer->is_switched_off ? options->switch_on : options->switch_off;

	if (!awaited || !equal(awaited, event->name))
		return !sequencer->is_switched_off;
	sequencer->is_switched_off = !sequencer->is_switched_off;
	return options->shows_switches;
}

static struct sift_error *check_switch(const struct meta *meta, const char *name)
{
	vec_each(event, &meta->events)
		if (name && equal((*event)->name, name))
			return NULL;
	return name ? error_new("it has no event '%s' to switch by. 'perfsift evlist' lists its "
				"events",
				name)
		    : NULL;
}

static struct sift_error *check_switches(const struct sequencer *sequencer)
{
	const struct selection_options *options = &sequencer->replay->options->selection;

	return check_switch(&sequencer->reader.meta, options->switch_on)
		       ?: check_switch(&sequencer->reader.meta, options->switch_off);
}

static struct sift_error *judge(struct sequencer *sequencer, const struct record *record,
				uint32_t *clause)
{
	const struct selection *selection = &sequencer->recording.selection;

	if (sequencer->refilter.filter.text) {
		TRY(refilter_check(&sequencer->refilter, &sequencer->reader.meta));
		*clause = refilter_judge(&sequencer->refilter, &sequencer->machine, record);
	}
	if (*clause != FILTER_KEPT || !selection->by_moment)
		return NULL;
	if (selection->cpus.count && record->sample.cpu == ANY_CPU)
		return error_new(
			"the samples of '%s' don't hold their CPU. Record with --sample-cpu",
			record->event->name);
	if (selection->times.count && record->sample.time == NO_TIME)
		return error_new("the samples of '%s' don't hold their time", record->event->name);
	if (!passes_switches(sequencer, record->event) ||
	    !selection_has_moment(selection, &record->sample))
		*clause = SAMPLE_PASSED_OVER;
	return NULL;
}

void sequencer_take_verdict(struct sequencer *sequencer, const struct trial *trial)
{
	const struct consumer *consumer = sequencer->consumer;
	const uint32_t event = trial->sample.sampled->index;

	if (!trial->is_early_drop && trial->clause != FILTER_KEPT &&
	    trial->clause != SAMPLE_PASSED_OVER)
		refilter_count(&sequencer->refilter, event, trial->clause, trial->sample.period);
	if (!consumer->sample || sequencer->failure)
		return;

	struct record record = {trial->sample.header, sequencer->reader.meta.events.items[event],
				.offset = trial->offset};

	sample_decode(&record.sample, &record.event->attr.is, record.header);
	sequencer->failure = consumer->sample(consumer->context, sequencer, &record, trial->clause);
}

/* One that an early clause has dropped only waits for its turn to be told to the consumer. */
static void put_on_trial(struct sequencer *sequencer, const struct record *record,
			 struct chunk *chunk, uint32_t clause)
{
	const bool is_early_drop = clause != FILTER_KEPT && clause != SAMPLE_PASSED_OVER;
	struct conveyor *conveyor = &sequencer->conveyor;

	if (is_early_drop && !sequencer->consumer->sample)
		return;
	if (conveyor->open &&
	    (conveyor->open->trials.count == BATCH_SAMPLES || conveyor->open->bytes >= BATCH_BYTES))
		conveyor_send(conveyor);

	struct batch *batch = conveyor_open_batch(conveyor);
	struct thread *thread =
		machine_thread(&sequencer->machine, record->sample.pid, record->sample.tid);
	const struct trial trial = {batch_record(sequencer, batch, record, chunk, thread),
				    record->offset, clause, is_early_drop};

	vec_push(&batch->trials, trial);
	/* Otherwise its hit adds them. */
	if (clause != FILTER_KEPT || !sequencer->consumer->work)
		batch->bytes += record->header->size;
}

static inline struct sift_error *take_sample(struct sequencer *sequencer,
					     const struct record *record, struct chunk *chunk)
{
	const struct consumer *consumer = sequencer->consumer;
	uint32_t clause = FILTER_KEPT;

	if (unlikely(sequencer->is_picky)) {
		const uint64_t time = record->sample.time == NO_TIME ? 0 : record->sample.time;

		time_range_widen(&sequencer->recording.span, (struct time_range){time, time});
		if (recording_take_repeat(&sequencer->recording, record))
			return add_counters(sequencer, record, chunk, false);
		TRY(judge(sequencer, record, &clause));
		if (sequencer->has_trials)
			put_on_trial(sequencer, record, chunk, clause);
		if (sequencer->failure)
			return NULL;
	}
	if (consumer->sample && !sequencer->has_trials)
		TRY(consumer->sample(consumer->context, sequencer, record, clause));
	if (!consumer->work)
		return NULL;
	if (unlikely(record->sample.read_count) && !consumer->keeps_groups)
		return add_counters(sequencer, record, chunk, clause == FILTER_KEPT);
	return likely(clause == FILTER_KEPT)
		       ? add_hit(sequencer, record, chunk, record->event, record->sample.period)
		       : NULL;
}

static struct time_range range_of(const struct wall_sample *span)
{
	const struct sample *sample = &span->record->sample;

	return (struct time_range){span->is_spread ? excess(sample->time, sample->period)
						   : sample->time,
				   sample->time};
}

/* What of it lies in --time; of several ranges, that is put at the end of the last. */
static struct sample clip(const struct selection *selection, const struct wall_sample *span)
{
	struct sample clipped = span->record->sample;
	uint64_t period = 0, time = 0;

	vec_each(range, &selection->times) {
		const struct time_range common = time_range_common(*range, range_of(span));

		period += excess(common.last, common.first);
		time = common.first < common.last ? MAX(time, common.last) : time;
	}
	if (span->is_spread && period) {
		clipped.time = time;
		clipped.period = MIN(period, clipped.period);
	}
	return clipped;
}

/* The filter is asked about the whole of a wait, also where --time takes a part. */
static struct sift_error *take_span(void *context, const struct wall_sample *span)
{
	struct sequencer *sequencer = context;
	const struct selection *selection = &sequencer->recording.selection;
	const struct consumer *consumer = sequencer->consumer;
	const struct record *whole = span->record;
	const struct sample clipped = clip(selection, span);
	struct chunk *chunk = span->is_made_up ? NULL : sequencer->chunk;
	struct record judged = *whole;
	uint32_t clause = FILTER_KEPT;

	if (clipped.time != NO_TIME)
		time_range_widen(&sequencer->recording.span, range_of(span));
	if (span->is_made_up
		    ? selection_is_repeat(selection,
					  span->is_of_ledger ? RECORD_THREAD_TIMES : RECORD_SAMPLE,
					  whole->sample.time)
		    : recording_take_repeat(&sequencer->recording, whole))
		return NULL;
	/* Nothing but its thread is known of time that is only in that thread's ledger. */
	if (span->is_of_ledger && (sequencer->refilter.filter.text || selection->cpus.count))
		return NULL;
	judged.sample.time = clipped.time;
	if (sequencer->is_picky)
		TRY(judge(sequencer, &judged, &clause));
	if (sequencer->has_trials)
		put_on_trial(sequencer, whole, chunk, clause);
	else if (consumer->sample && !span->is_of_ledger)
		TRY(consumer->sample(consumer->context, sequencer, whole, clause));
	if (clause != FILTER_KEPT || sequencer->failure)
		return NULL;
	add_span(sequencer, span, clipped.time);
	return add_hit(sequencer, whole, chunk, whole->event, clipped.period);
}

static struct sift_error *take_on_wall(struct sequencer *sequencer, const struct record *record,
				       struct chunk *chunk)
{
	sequencer->chunk = chunk;
	TRY(wall_add(&sequencer->wall, record));
	return sequencer->consumer->keeps_events ? take_sample(sequencer, record, chunk) : NULL;
}

static struct sift_error *take_completed(struct sequencer *sequencer)
{
	for (const struct record *record; (record = deferred_next(&sequencer->deferred));)
		TRY((sequencer->follows_wall ? take_on_wall : take_sample)(sequencer, record,
									   NULL));
	return NULL;
}

static struct sift_error *take_other(struct sequencer *sequencer, const struct record *record)
{
	const struct consumer *consumer = sequencer->consumer;
	const struct perf_event_attr *attr = record->event ? &record->event->attr.is : NULL;

	/* The consumer hears of all records in their order. */
	if (unlikely(sequencer->has_trials) && consumer->sample && consumer->other) {
		sequencer_drain(sequencer);
		if (sequencer->failure)
			return NULL;
	}
	recording_take_repeat(&sequencer->recording, record);
	describer_note(&sequencer->describer, record);
	if (attr && attr->use_clockid &&
	    sequencer->shares_jit_clock != (attr->clockid == CLOCK_MONOTONIC)) {
		sequencer_drain(sequencer);
		sequencer->shares_jit_clock = attr->clockid == CLOCK_MONOTONIC;
	}
	if (consumer->other)
		TRY(consumer->other(consumer->context, sequencer, record, false));
	if (sequencer->follows_machine)
		machine_update(&sequencer->machine, record);
	if (unlikely(sequencer->follows_wall))
		TRY(wall_add(&sequencer->wall, record));
	if (consumer->other)
		TRY(consumer->other(consumer->context, sequencer, record, true));
	if (record->header->type == RECORD_CALLCHAIN_DEFERRED)
		deferred_complete(&sequencer->deferred, record);
	return take_completed(sequencer);
}

static void note_progress(struct sequencer *sequencer, bool shows)
{
	struct replay *replay = sequencer->replay;
	const struct progress *progress = &replay->options->progress;
	uint64_t total, done = reader_progress(&sequencer->reader, &total);

	replay->done_bytes += done - sequencer->done_bytes;
	sequencer->done_bytes = done;
	if (shows && progress->show && sequencer->reader.input.seekable)
		progress->show(progress->context, replay->done_bytes, replay->total_bytes);
}

static struct sift_error *read_all(struct sequencer *sequencer, bool shows_progress)
{
	const struct consumer *consumer = sequencer->consumer;
	const struct record *record;

	for (uint64_t count = 1; !consumer->out || !consumer->out->errnum; count++) {
		TRY(reader_next(&sequencer->reader, &record));
		if (unlikely(!record))
			break;
		if (unlikely(sequencer->describer.has_news) &&
		    (record_is_from_kernel(record->header->type) ||
		     record_is_extended(record->header->type)))
			describer_catch_up(&sequencer->describer);
		if (unlikely(sequencer->recording.selection.awaits_clock))
			TRY(chronicle_date_stream(&sequencer->replay->chronicle,
						  &sequencer->recording, record));
		if (unlikely(record->header->type != RECORD_SAMPLE))
			TRY(take_other(sequencer, record));
		else if (sequencer->awaits_chains && unlikely(deferred_is_waiting(&record->sample)))
			deferred_hold(&sequencer->deferred, record);
		else if (unlikely(sequencer->follows_wall))
			TRY(take_on_wall(sequencer, record, reader_chunk(&sequencer->reader)));
		else
			TRY(take_sample(sequencer, record, reader_chunk(&sequencer->reader)));
		if (likely(count % RECORDS_BETWEEN_CHECKS))
			continue;
		if (sequencer->failure)
			return NULL;
		note_progress(sequencer, shows_progress);
		pause_for_consumer(sequencer);
		if (sequencer->is_called_off)
			return error_new("the reading was called off");
	}
	if (sequencer->describer.has_news)
		describer_catch_up(&sequencer->describer);
	deferred_complete(&sequencer->deferred, NULL);
	TRY(take_completed(sequencer));
	if (sequencer->follows_wall)
		TRY(wall_finish(&sequencer->wall));
	return check_switches(sequencer)
		       ?: refilter_check(&sequencer->refilter, &sequencer->reader.meta);
}

/* What only the reading needed goes at once, as there may be a great many inputs. */
static void stop_reading(struct sequencer *sequencer)
{
	conveyor_destroy(&sequencer->conveyor);
	wall_destroy(&sequencer->wall);
	deferred_destroy(&sequencer->deferred);
	weights_destroy(&sequencer->weights);
	machine_destroy(&sequencer->machine);
	describer_destroy(&sequencer->describer);
	reader_close(&sequencer->reader);
}

struct sift_error *sequencer_run(struct sequencer *sequencer, bool shows_progress)
{
	struct recording *recording = &sequencer->recording;
	struct reader *reader = &sequencer->reader;
	struct sift_error *error =
		parking_leave(&sequencer->parking, reader) ?: read_all(sequencer, shows_progress);

	sequencer_drain(sequencer);
	error = error ?: take(sequencer->failure);
	vec_each(binary, &sequencer->machine.seen)
		vec_push(&recording->binaries, *binary);
	stop_reading(sequencer);
	if (error)
		return error;
	refilter_settle(&sequencer->refilter, &reader->meta, &reader->ledger);
	recording->is_complete = reader_is_complete(reader);
	recording->aux_bytes = reader->aux_bytes;
	recording->misplaced_records = reader->order.overflowed ? reader->order.late_records : 0;
	vec_each(lane, &reader->lanes)
		recording->compressed_records += lane->stream.compressed_records;
	return verdict_reach(&recording->verdict, &reader->ledger, &reader->meta,
			     recording->is_complete);
}

void sequencer_free(struct sequencer *sequencer)
{
	struct recording *recording = &sequencer->recording;

	stop_reading(sequencer);
	verdict_destroy(&recording->verdict);
	selection_destroy(&recording->selection);
	bytes_destroy(&recording->tracing_data);
	vec_free(&recording->sockets);
	vec_free(&recording->binaries);
	vec_free(&recording->repeats);
	vec_free(&recording->wall.threads);
	reader_destroy(&sequencer->reader);
	refilter_destroy(&sequencer->refilter);
	vec_free(&sequencer->admitted);
	sift_error_free(sequencer->failure);
	free(sequencer);
}
