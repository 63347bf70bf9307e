#include "report/session.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "report/lookahead.h"

#define PROGRESS_AFTER_NS NS_PER_S
#define PROGRESS_EVERY_NS (200 * NS_PER_MS)
#define RECORDS_BETWEEN_CHECKS 1024

static void flush_output(void *out)
{
	out_flush(out);
}

const char *session_architecture(const struct session *session)
{
	const char *recorded = meta_string(&session->reader.meta, FEATURE_ARCH);

	return *recorded ? recorded : session->own_system.machine;
}

void session_name_tracepoints(struct session *session)
{
	vec_each(event, &session->reader.meta.events) {
		if ((*event)->attr.is.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!session->tracepoints)
			session->tracepoints = tracepoints_open(&session->reader.meta);
		tracepoints_name(session->tracepoints, *event);
	}
}

/* A pipe tells of its origin only as it goes. */
static void refresh_origin(struct session *session)
{
	struct names *names = &session->resolver->binaries.names;
	const struct meta *meta = &session->reader.meta;

	session->origin.hostname = names_intern(names, meta_string(meta, FEATURE_HOSTNAME))->raw;
	session->origin.release = names_intern(names, meta_string(meta, FEATURE_OSRELEASE))->raw;
	session->stack.architecture = architecture_find(session_architecture(session));
}

static struct sift_error *session_open(struct session *session, const char *path)
{
	const struct session_options *options = session->options;
	const struct view *view = session->view;
	struct reader_options reader_options = {.samples_may_mix = view->only_adds,
						.keep_payloads = view->keeps_payloads};
	struct stat status = {.st_uid = geteuid()};

	session->follows_machine =
		view->needs_machine || refilter_needs_machine(&session->refilter);
	reader_options.ordered = session->follows_machine;
	if (view->out)
		reader_options.idle = (struct idle_hook){flush_output, view->out};
	TRY(reader_open(&session->reader, path, &reader_options));
	uname(&session->own_system);
	if (!equal(path, "-") && stat(path, &status) == 0)
		session->origin.path = path;
	session->origin.owner = status.st_uid;
	session->origin.modified =
		session->reader.input.seekable ? session->reader.input.modified : 0;
	session->machine = (struct machine){.binaries = &session->resolver->binaries,
					    .meta = &session->reader.meta,
					    .origin = &session->origin,
					    .versions = &session->resolver->versions,
					    .prefetches = view->needs_symbols,
					    .kernel.version = ++session->resolver->versions};
	session->stack.limit = (uint32_t)MIN(options->max_stack, MAX_STACK_FRAMES);
	session->stack.with_inlines = !options->no_inlines;
	refresh_origin(session);
	return NULL;
}

static struct sift_error *check_readable(const char *path, const char *option)
{
	if (path && access(path, R_OK) < 0)
		return error_os(errno, "can't read '%s', which %s names", path, option);
	return NULL;
}

struct sift_error *sessions_open(struct sessions *sessions, const struct session_options *options,
				 const struct view *view)
{
	TRY(check_readable(options->symbols.kallsyms, "--kallsyms"));
	TRY(check_readable(options->symbols.vmlinux, "-k"));
	TRY(check_readable(options->symbols.symfs, "--symfs"));
	sessions->options = options;
	sessions->resolver = resolver_new();
	sessions->resolver->binaries.options = options->symbols;
	vec_each(path, &options->inputs) {
		struct session *session = xnew(struct session);

		session->index = sessions->all.count;
		vec_push(&sessions->all, session);
		session->options = options;
		session->view = view;
		session->resolver = sessions->resolver;
		session->name = equal(*path, "-") ? "stdin" : *path;
		TRY(refilter_open(&session->refilter, options->filter));
		TRY(selection_open(&session->selection, &options->selection,
				   &sessions->resolver->binaries.names, *path));

		struct sift_error *error = session_open(session, *path);

		if (error)
			return error_context(error, "%s", session->name);
	}
	return NULL;
}

/*
 * Under :S a sample stands for what each event of the group has counted since the one before. So a
 * sample that is not delivered must still be noted, or the next one would inherit its weight.
 */
static struct sift_error *take_counters(struct session *session, struct hit *hit, bool deliver)
{
	const struct sample *sample = &hit->record->sample;

	for (uint32_t i = 0; i < sample->read_count; i++) {
		struct counter_value counter = sample_counter(sample, i);
		uint64_t key = hash_mix(counter.id, sample->decoded_for->inherit ? sample->tid : 0);
		uint32_t slot = table_get(&session->counter_slots, key);

		if (slot == TABLE_NONE) {
			slot = (uint32_t)session->counter_values.count;
			table_add(&session->counter_slots, key, slot);
			vec_push(&session->counter_values, 0);
		}
		hit->event = meta_event_by_id(&session->reader.meta, counter.id);
		hit->period = counter.value - session->counter_values.items[slot];
		session->counter_values.items[slot] = counter.value;
		if (deliver && hit->event && hit->period)
			TRY(session->view->sample(session->view->context, session, hit));
	}
	return NULL;
}

static struct sift_error *check_selectable(const struct session *session,
					   const struct record *record)
{
	if (session->selection.cpus.count && record->sample.cpu == ANY_CPU)
		return error_new(
			"the samples of '%s' don't hold their CPU. Record with --sample-cpu",
			record->event->name);
	if (session->selection.times.count && record->sample.time == NO_TIME)
		return error_new("the samples of '%s' don't hold their time", record->event->name);
	return NULL;
}

static inline struct sift_error *deliver_sample(struct session *session,
						const struct record *record)
{
	const struct view *view = session->view;
	const struct sample *sample = &record->sample;
	struct hit hit = {.record = record,
			  .event = record->event,
			  .period = sample->period,
			  .is_chosen_task = true};

	if (unlikely(session->refilter.filter.text)) {
		TRY(refilter_check(&session->refilter, &session->reader.meta));

		uint32_t clause = refilter_judge(&session->refilter, &session->machine, record);

		if (clause != FILTER_KEPT && view->dropped)
			view->dropped(view->context, session, record, clause);
		if (clause != FILTER_KEPT)
			return take_counters(session, &hit, false);
	}
	if (unlikely(session->selection.by_moment)) {
		TRY(check_selectable(session, record));
		if (!selection_has_moment(&session->selection, sample)) {
			if (view->passed_over)
				view->passed_over(view->context, session, record);
			return take_counters(session, &hit, false);
		}
	}
	if (!view->needs_machine)
		return view->sample ? view->sample(view->context, session, &hit) : NULL;
	hit.thread = machine_thread(&session->machine, sample->pid, sample->tid);
	hit.comm = hit.thread->comm ?: machine_comm(&session->machine, hit.thread);
	hit.context = (struct context){session->resolver, &session->machine, hit.thread->space,
				       session->shares_jit_clock ? sample->time : UINT64_MAX};
	if (unlikely(session->selection.by_task))
		hit.is_chosen_task = selection_has_task(&session->selection, sample, hit.comm);
	if (unlikely(sample->read_count))
		return take_counters(session, &hit, true);
	return view->sample(view->context, session, &hit);
}

static struct sift_error *deliver_completed(struct session *session)
{
	for (const struct record *record; (record = deferred_next(&session->deferred));)
		TRY(deliver_sample(session, record));
	return NULL;
}

static struct sift_error *deliver_other(struct session *session, const struct record *record)
{
	const struct view *view = session->view;

	if (record->header->type == RECORD_FEATURE)
		refresh_origin(session);
	if (record->header->type == RECORD_TRACING_DATA && session->tracepoints) {
		tracepoints_close(take(session->tracepoints));
		session_name_tracepoints(session);
	}
	if (record->event && record->event->attr.is.use_clockid)
		session->shares_jit_clock = record->event->attr.is.clockid == CLOCK_MONOTONIC;
	if (view->other)
		TRY(view->other(view->context, session, record, false));
	if (session->follows_machine)
		machine_update(&session->machine, record);
	if (view->other)
		TRY(view->other(view->context, session, record, true));
	if (record->header->type == RECORD_CALLCHAIN_DEFERRED)
		deferred_complete(&session->deferred, record);
	return deliver_completed(session);
}

static void show_progress(struct session *session)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC), total,
		 done = reader_progress(&session->reader, &total);

	if (now - session->started_ns < PROGRESS_AFTER_NS ||
	    now - session->progress_ns < PROGRESS_EVERY_NS)
		return;
	session->progress_ns = now;
	if (total)
		dprintf(STDERR_FILENO, "\rperfsift: reading, %.0f%%", percent_of(done, total));
	else
		dprintf(STDERR_FILENO, "\rperfsift: reading, %zu MB", (size_t)(done / MIB));
}

static struct sift_error *read_all(struct session *session)
{
	const struct view *view = session->view;
	/* Progress would mix with output that is printed as the input is read. */
	bool shows_progress = !session->options->quiet && isatty(STDERR_FILENO) &&
			      (!view->out || !isatty(STDOUT_FILENO)) &&
			      session->reader.input.seekable;
	struct lookahead lookahead = {};
	const struct record *record;

	session->started_ns = clock_ns(CLOCK_MONOTONIC);
	for (uint64_t count = 1; !view->out || !view->out->errnum; count++) {
		TRY(reader_next(&session->reader, &record));
		if (unlikely(!record))
			break;
		if (view->needs_symbols)
			lookahead_step(&lookahead, &session->reader.order, session->resolver,
				       &session->machine);
		if (unlikely(record->header->type != RECORD_SAMPLE))
			TRY(deliver_other(session, record));
		else if (view->needs_machine && unlikely(deferred_is_waiting(&record->sample)))
			deferred_hold(&session->deferred, record);
		else
			TRY(deliver_sample(session, record));
		if (unlikely(shows_progress && count % RECORDS_BETWEEN_CHECKS == 0))
			show_progress(session);
	}
	deferred_complete(&session->deferred, NULL);
	TRY(deliver_completed(session));
	return refilter_check(&session->refilter, &session->reader.meta);
}

struct sift_error *sessions_run(struct sessions *sessions)
{
	vec_each(each, &sessions->all) {
		struct session *session = *each;
		struct sift_error *error = read_all(session);

		if (session->progress_ns)
			dprintf(STDERR_FILENO, "\r\033[K");
		if (error)
			return error_context(error, "%s", session->name);
		refilter_settle(&session->refilter, &session->reader.meta, &session->reader.ledger);
		TRY(verdict_reach(&session->verdict, &session->reader.ledger, &session->reader.meta,
				  reader_is_complete(&session->reader)));
	}
	return NULL;
}

struct sift_error *sessions_damage(const struct sessions *sessions)
{
	vec_each(session, &sessions->all) {
		const struct out *out = (*session)->view->out;
		struct sift_error *error =
			out && out->errnum ? NULL : reader_damage(&(*session)->reader);

		if (error)
			return error_context(error, "%s", (*session)->name);
	}
	return NULL;
}

void sessions_destroy(struct sessions *sessions)
{
	vec_each(each, &sessions->all) {
		struct session *session = *each;

		deferred_destroy(&session->deferred);
		tracepoints_close(session->tracepoints);
		machine_destroy(&session->machine);
		verdict_destroy(&session->verdict);
		reader_destroy(&session->reader);
		selection_destroy(&session->selection);
		refilter_destroy(&session->refilter);
		vec_free(&session->stack.frames);
		vec_free(&session->counter_values);
		table_destroy(&session->counter_slots);
		free(session);
	}
	vec_free(&sessions->all);
	resolver_free(sessions->resolver);
}
