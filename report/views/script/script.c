/*
 * Each batch becomes a page of text on a worker, and the pages are joined in order. The lines of
 * other records are written by the sequencer, as asides that the worker puts among the samples'.
 */
#include <inttypes.h>

#include "base/cleanup.h"
#include "replay/sequencer.h"
#include "report/views/header.h"
#include "report/views/notes.h"
#include "report/views/script/event_files.h"
#include "report/views/script/printer.h"

struct aside {
	size_t samples_before, end;
	struct insertion time; /* in the text of the asides; it has none unless that is its kind */
};

struct script_page {
	struct out aside_text;
	VEC(struct aside) asides;
	struct out text;
	insertion_vec insertions;
};

struct script {
	const struct script_options *options;
	struct out *out;
	struct names *names;
	VEC(struct script_page) pages;	/* by slot */
	VEC(struct printer *) printers; /* by worker, and last the sequencer's */
	int data_src_width;
	uint64_t base_time; /* that relative times are from */
	struct event_files files;

	/* These change only while the workers rest. */
	const struct recording *recording;
	VEC(struct line_plan) plans; /* by event */
	uint32_t edition;	     /* of the recording, that the next two are for */
	size_t name_width;
	uint64_t sample_types;
};

static void script_destroy(struct script *script)
{
	vec_each(page, &script->pages) {
		out_destroy(&page->aside_text);
		out_destroy(&page->text);
		vec_free(&page->asides);
		vec_free(&page->insertions);
	}
	vec_each(printer, &script->printers) {
		if (!*printer)
			continue;
		out_destroy(&(*printer)->scratch);
		instruction_cache_destroy(&(*printer)->instructions);
		free(*printer);
	}
	vec_free(&script->pages);
	vec_free(&script->printers);
	vec_free(&script->plans);
	event_files_destroy(&script->files);
}

static struct printer *printer_for(const struct script *script, size_t index)
{
	struct printer **printer = &script->printers.items[index];

	*printer = *printer ?: xnew(struct printer);
	(*printer)->options = script->options;
	return *printer;
}

/* By its first sample, even a pipe has described itself. */
static void begin(struct script *script, const struct recording *recording)
{
	script->recording = recording;
	script->plans.count = 0;
	script->edition = 0;
	if ((script->options->header || script->options->header_only) && !script->options->json)
		header_print(recording, script->options->full_header, script->out);
}

static void survey_events(struct script *script)
{
	script->edition = script->recording->edition;
	script->name_width = script->sample_types = 0;
	vec_each(event, &script->recording->meta->events) {
		script->name_width = MAX(script->name_width, strlen((*event)->name));
		script->sample_types |= (*event)->attr.is.sample_type;
	}
}

static struct sift_error *plan_event(void *context, struct sequencer *sequencer,
				     const struct event *event)
{
	const struct recording *recording = sequencer_recording(sequencer);
	struct script *script = context;
	const bool with_stacks = !script->options->hide_stacks;

	if (script->recording == recording && event->index < script->plans.count &&
	    script->plans.items[event->index].ready)
		return NULL;
	/* Workers read only the plans that are ready, so they need rest only if those move. */
	if (script->recording != recording || event->index >= script->plans.count)
		sequencer_drain(sequencer);
	if (script->recording != recording)
		begin(script, recording);
	if (script->edition != recording->edition)
		survey_events(script);
	if (event->index >= script->plans.count)
		vec_extend(&script->plans, recording->meta->events.count);

	struct line_plan *plan = &script->plans.items[event->index];

	TRY(field_choice_for(&script->options->fields, script->sample_types, event, with_stacks,
			     &plan->fields));
	if (PRINTS(plan->fields, TOD) && !recording->clock.wall_ns)
		return error_new("it doesn't hold the wall clock, which the field 'tod' "
				 "needs. " ANCHOR_ADVICE);
	plan->clock = recording->clock;
	plan->with_stack = with_stacks && event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN;
	plan->name = names_intern(script->names, event->name);
	plan->label = names_format(script->names, "%*s: ", (int)script->name_width, event->name);
	plan->ready = true;
	return NULL;
}

static inline void print_hit(const struct script *script, struct printer *printer,
			     const struct hit *hit)
{
	const struct line_plan *plan = &script->plans.items[hit->event->index];
	const struct selection *selection = &hit->recording->selection;
	struct location location = {};

	if (plan->fields & (NAMING_FIELDS | INSTRUCTION_FIELDS) || script->options->json ||
	    selection->by_place) {
		location = context_locate(&hit->context, record_mode(hit->header), hit->sample.ip);
		gaps_count(&hit->worker->gaps, location.binary, location.function,
			   location.is_kernel, 1);
	}
	if (unlikely(selection->by_place) &&
	    !selection_has_place(selection, location.binary, location.function))
		return;
	if (unlikely(script->options->splits_events))
		vec_push(&printer->insertions,
			 (struct insertion){printer->out.size, INSERT_SWITCH, .event = plan->name});
	if (script->options->json)
		script_json_sample(printer, plan, hit, &location);
	else if (plan->fields)
		script_print_sample(printer, plan, hit, &location);
}

static void copy_aside(struct printer *printer, const struct script_page *page, size_t start,
		       struct aside aside)
{
	if (printer->options->splits_events)
		vec_push(&printer->insertions,
			 (struct insertion){printer->out.size, INSERT_SWITCH});
	aside.time.at += printer->out.size - start;
	if (aside.time.kind == INSERT_TIME)
		vec_push(&printer->insertions, aside.time);
	out_bytes(&printer->out, page->aside_text.data + start, aside.end - start);
}

static void write_page(void *context, struct worker *worker, const struct batch *batch)
{
	const struct script *script = context;
	struct script_page *page = &script->pages.items[batch->slot];
	struct printer *printer = printer_for(script, worker->index);
	struct hit hit = {};
	size_t next = 0, copied = 0;

	printer->out = page->text;
	printer->insertions = page->insertions;
	for (size_t aside = 0; aside <= page->asides.count; aside++) {
		const struct aside until = aside < page->asides.count
						   ? page->asides.items[aside]
						   : (struct aside){SIZE_MAX, copied};

		for (; next < batch->samples.count &&
		       batch->samples.items[next].place < until.samples_before;
		     next++) {
			if (!batch->samples.items[next].is_chosen_task)
				continue;
			worker_open_hit(worker, batch, next, &hit);
			print_hit(script, printer, &hit);
		}
		if (until.end > copied)
			copy_aside(printer, page, copied, until);
		copied = until.end;
	}
	page->text = printer->out;
	page->insertions = printer->insertions;
}

/* Returns where the text goes from here on. */
static struct out *insert(struct script *script, const struct insertion *insertion, struct out *out)
{
	switch (insertion->kind) {
	case INSERT_PADDING:
		script->data_src_width = MAX(script->data_src_width, insertion->width);
		out_repeat(out, ' ', script->data_src_width - insertion->width);
		return out;
	case INSERT_TIME:
		/* What a recorder made up has no time, and is no start. */
		script->base_time = script->base_time ?: insertion->time;
		script_print_time(out, excess(insertion->time, script->base_time),
				  script->options->nanoseconds);
		if (script->options->time_base == TIME_SINCE_LAST && insertion->time)
			script->base_time = insertion->time;
		return out;
	default:
		return insertion->event ? event_files_next(&script->files, insertion->event)
					: script->out;
	}
}

static void join_page(void *context, const struct batch *batch)
{
	struct script *script = context;
	struct script_page *page = &script->pages.items[batch->slot];
	const char *text = out_text(&page->text);
	struct out *out = script->out;
	size_t done = 0;

	vec_each(insertion, &page->insertions) {
		out_bytes(out, text + done, insertion->at - done);
		out = insert(script, insertion, out);
		done = insertion->at;
	}
	out_pass_on(out, text + done, page->text.size - done);
	page->text.size = page->aside_text.size = page->asides.count = page->insertions.count = 0;
}

/* Some records name their task in their body. The others are of the task in their trailer. */
static void find_subject(const struct record_header *header, uint32_t *pid, uint32_t *tid)
{
	if (header->type == RECORD_FORK || header->type == RECORD_EXIT) {
		*pid = record_as(task, header)->pid;
		*tid = record_as(task, header)->tid;
	} else if (header->type == RECORD_COMM || header->type == RECORD_MMAP ||
		   header->type == RECORD_MMAP2 || header->type == RECORD_NAMESPACES) {
		*pid = record_as(thread, header)->pid;
		*tid = record_as(thread, header)->tid;
	}
}

/* What an old file has in no trailer, some records have in their body. */
static void fill_trailer(struct record *record)
{
	const struct record_header *header = record->header;
	bool is_task = header->type == RECORD_FORK || header->type == RECORD_EXIT;
	struct sample *sample = &record->sample;

	if (header->type == RECORD_FILTERED_SAMPLES || record->event->attr.is.sample_id_all)
		return;
	*sample = (struct sample){.time = is_task ? record_as(task, header)->time : 0};
	find_subject(header, &sample->pid, &sample->tid);
}

static const struct name *comm_of_subject(struct sequencer *sequencer, const struct record *record)
{
	const struct record_header *header = record->header;
	uint32_t pid = record->sample.pid, tid = record->sample.tid;

	if (record_mode(header) != MODE_KERNEL || header->type == RECORD_FORK ||
	    header->type == RECORD_EXIT)
		find_subject(header, &pid, &tid);
	return sequencer_comm(sequencer, pid, tid);
}

/* A task's record is printed under the name that the task has after it; a dying one's, before. */
static struct sift_error *on_other(void *context, struct sequencer *sequencer,
				   const struct record *record, bool after)
{
	const struct selection *selection = &sequencer_recording(sequencer)->selection;
	const struct record_header *header = record->header;
	struct script *script = context;
	struct record shown = *record;
	const struct name *comm = NULL;

	if (after == (header->type == RECORD_EXIT) || !script_shows(script->options, header) ||
	    !selection_has_record(selection, record))
		return NULL;
	if (record->event && !script->options->json) {
		fill_trailer(&shown);
		comm = comm_of_subject(sequencer, &shown);
		if (header->type != RECORD_FILTERED_SAMPLES && header->type != RECORD_LOST &&
		    !selection_has_task(selection, &shown.sample, comm))
			return NULL;
		TRY(plan_event(script, sequencer, record->event));
	}

	const struct batch *batch = sequencer_batch(sequencer, header->size);
	struct script_page *page = &script->pages.items[batch->slot];
	struct printer *printer = printer_for(script, script->printers.count - 1);

	printer->out = page->aside_text;
	if (comm)
		script_print_start(printer, &script->plans.items[record->event->index], header,
				   &shown.sample, comm);
	(script->options->json ? script_json_record : script_print_record)(&printer->out, record);
	page->aside_text = printer->out;
	vec_push(&page->asides,
		 (struct aside){batch->samples.count, page->aside_text.size,
				printer->insertions.count ? vec_last(&printer->insertions)
							  : (struct insertion){}});
	vec_free(&printer->insertions);
	return NULL;
}

static struct sift_error *dump_sample(void *context, struct sequencer *sequencer,
				      const struct record *record, uint32_t clause)
{
	(void)sequencer;
	if (clause == FILTER_KEPT)
		script_dump(((struct script *)context)->out, record);
	return NULL;
}

static struct sift_error *dump_other(void *context, struct sequencer *sequencer,
				     const struct record *record, bool after)
{
	(void)sequencer;
	if (after)
		script_dump(((struct script *)context)->out, record);
	return NULL;
}

static bool asks_for_lines(const struct field_choice *choice)
{
	array_each(fields, choice->fields)
		if (PRINTS(*fields, SRCLINE))
			return true;
	return false;
}

static void note_instructions(const struct script *script, struct recordings recordings)
{
	scoped(table) struct table noted = {};

	vec_each(recording, &recordings) {
		vec_each(binary, &(*recording)->binaries) {
			struct instruction_gap gap = {};

			vec_each(printer, &script->printers)
				if (*printer)
					instruction_gaps_add(&gap, &(*printer)->instructions,
							     *binary);
			if (!gap.samples || table_get(&noted, (*binary)->index) != TABLE_NONE)
				continue;
			table_add(&noted, (*binary)->index, 0);
			remark(&script->options->replay.remarks,
			       "the instructions of %" PRIu64 " samples in %s are unknown: %s",
			       gap.samples, (*binary)->is.path->raw, gap.trouble);
		}
	}
}

struct sift_error *script_run(const struct script_options *options, const struct workshop *workshop,
			      struct out *out)
{
	scoped(script) struct script script = {options, out, binaries_names(workshop->binaries)};
	struct consumer consumer = {.context = &script, .out = out};
	scoped(replay) struct replay replay = {};

	if (options->dump) {
		consumer.sample = dump_sample;
		consumer.other = dump_other;
		consumer.keeps_repeats = true;
	} else if (!options->header_only) {
		consumer = (struct consumer){.context = &script,
					     .other = on_other,
					     .admit = plan_event,
					     .work = write_page,
					     .join = join_page,
					     .out = out,
					     .needs_symbols = true,
					     .needs_ends = options->json,
					     .needs_lines = asks_for_lines(&options->fields)};
	}
	TRY(replay_open(&replay, workshop, &options->replay, &consumer));
	script.files.stem =
		replay.recordings.items[0]->path ? replay.recordings.items[0]->name : "perf.data";
	vec_extend(&script.pages, replay_slots(&replay));
	vec_extend(&script.printers, crew_size(workshop->crew) + 1);
	if (!options->header_only || replay.recordings.items[0]->is_pipe_mode)
		TRY(replay_run(&replay));
	if (!script.recording)
		begin(&script, replay.recordings.items[0]);
	out_flush(out);
	TRY(event_files_finish(&script.files, options->replay.quiet ? &(struct remarks){}
								    : &options->replay.remarks));
	if (!out->errnum && !options->header_only && !options->replay.quiet) {
		scoped(gaps) struct gaps gaps = replay_gaps(&replay);

		notes_on_recordings(replay_recordings(&replay), &options->replay.remarks);
		notes_on_gaps(replay_recordings(&replay), &gaps, &options->replay.remarks);
		note_instructions(&script, replay_recordings(&replay));
	}
	return replay_damage(&replay);
}
