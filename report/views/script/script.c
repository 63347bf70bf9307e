#include "base/cleanup.h"
#include "report/notes.h"
#include "report/views/header.h"
#include "report/views/script/printer.h"

static void script_destroy(struct script *script)
{
	vec_free(&script->plans);
	out_destroy(&script->scratch);
}

/* By its first sample, even a pipe has described itself. */
static void begin(struct script *script, struct session *session)
{
	script->session = session;
	script->plans.count = 0;
	memset(script->tasks, 0, sizeof(script->tasks));
	session_name_tracepoints(session);
	if ((script->options->header || script->options->header_only) && !script->options->json)
		header_print(session, script->out);
}

static struct sift_error *make_plan(struct script *script, const struct event *event,
				    struct line_plan *plan)
{
	const struct meta *meta = &script->session->reader.meta;
	struct names *names = &script->session->resolver->binaries.names;
	bool with_stacks = !script->options->hide_stacks;
	size_t width = 0;

	session_name_tracepoints(script->session);
	vec_each(other, &meta->events)
		width = MAX(width, strlen((*other)->name));
	TRY(field_choice_for(&script->options->fields, meta, event, with_stacks, &plan->fields));
	plan->with_stack = with_stacks && event->attr.is.sample_type & PERF_SAMPLE_CALLCHAIN;
	plan->name = names_intern(names, event->name);
	plan->label = names_format(names, "%*s: ", (int)width, event->name);
	plan->ready = true;
	return NULL;
}

static inline struct sift_error *plan_for(struct script *script, struct session *session,
					  const struct event *event, const struct line_plan **plan)
{
	if (unlikely(script->session != session))
		begin(script, session);
	vec_extend(&script->plans, event->index + 1);
	*plan = &script->plans.items[event->index];
	return likely((*plan)->ready)
		       ? NULL
		       : make_plan(script, event, &script->plans.items[event->index]);
}

static struct sift_error *on_sample(void *context, struct session *session, const struct hit *hit)
{
	struct script *script = context;
	const struct line_plan *plan;

	if (!hit->is_chosen_task)
		return NULL;
	TRY(plan_for(script, session, hit->event, &plan));

	bool wants_names = plan->fields & (BIT(PRINT_SYM) | BIT(PRINT_DSO) | BIT(PRINT_SRCLINE)) ||
			   script->options->json || session->selection.by_place;
	struct location *location =
		wants_names ? session_locate(session, hit) : &session->resolver->unmapped[0];

	if (unlikely(session->selection.by_place) &&
	    !selection_has_place(&session->selection, location->binary, location->function))
		return NULL;
	if (script->options->json)
		script_json_sample(script, plan, hit, location);
	else if (plan->fields)
		script_print_sample(script, plan, hit, location);
	return NULL;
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

/* A task's record is printed under the name that the task has after it; a dying one's, before. */
static struct sift_error *on_other(void *context, struct session *session,
				   const struct record *record, bool after)
{
	struct script *script = context;
	const struct record_header *header = record->header;
	struct record shown = *record;
	const struct line_plan *plan;

	if (after == (header->type == RECORD_EXIT) || !script_shows(script->options, header) ||
	    !selection_has_moment(&session->selection, &record->sample))
		return NULL;
	if (script->options->json) {
		script_json_record(script->out, record);
		return NULL;
	}
	if (record->event) {
		fill_trailer(&shown);

		uint32_t pid = shown.sample.pid, tid = shown.sample.tid;

		if (record_mode(header) != MODE_KERNEL || header->type == RECORD_FORK ||
		    header->type == RECORD_EXIT)
			find_subject(header, &pid, &tid);

		const struct name *comm = machine_comm(&session->machine,
						       machine_thread(&session->machine, pid, tid));

		if (header->type != RECORD_FILTERED_SAMPLES && header->type != RECORD_LOST &&
		    !selection_has_task(&session->selection, &shown.sample, comm))
			return NULL;
		TRY(plan_for(script, session, record->event, &plan));
		script_print_start(script, plan, &shown, comm);
	}
	script_print_record(script->out, record);
	return NULL;
}

static struct sift_error *dump_sample(void *context, struct session *session, const struct hit *hit)
{
	(void)session;
	script_dump(((struct script *)context)->out, hit->record);
	return NULL;
}

static struct sift_error *dump_other(void *context, struct session *session,
				     const struct record *record, bool after)
{
	(void)session;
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

struct sift_error *script_run(const struct script_options *options, struct out *out)
{
	scoped(script) struct script script = {.options = options, .out = out};
	scoped(sessions) struct sessions sessions = {};
	struct view view = {.context = &script, .out = out};

	if (options->dump) {
		view.sample = dump_sample;
		view.other = dump_other;
	} else if (!options->header_only) {
		view.sample = on_sample;
		view.other = on_other;
		view.needs_machine = view.needs_symbols = true;
	}
	TRY(sessions_open(&sessions, &options->session, &view));
	sessions.resolver->merges_data = !asks_for_lines(&options->fields);
	sessions.resolver->inlines_need_lines = asks_for_lines(&options->fields);
	if (!options->header_only || sessions.all.items[0]->reader.input.is_pipe_mode)
		TRY(sessions_run(&sessions));
	if (!script.session)
		begin(&script, sessions.all.items[0]);
	out_flush(out);
	if (!out->errnum && !options->header_only) {
		notes_on_recording(&sessions);
		notes_on_symbols(&sessions);
	}
	return sessions_damage(&sessions);
}
