/*
 * Puts the samples and the tracer's calls in one order. The samples come late, as a recorder hands
 * them on in rounds, so they set the pace: a call is printed once they have passed its end. Where
 * none come, the recorder's heartbeat says that none will.
 */
#include <sys/utsname.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/trace/pairs.h"
#include "replay/sequencer.h"

/* The sample of an entry may be taken just before the tracer reads the clock. */
#define PROBES_APART_NS (100 * NS_PER_US)
/* The kernel's filters are no longer than a page. */
#define MOST_FILTERED_CALLS 200

typedef VEC(struct sighting) sighting_vec;

struct sighted_event {
	enum sighting_kind kind;
	const struct name *name;
};

struct merger {
	struct trace *trace;
	struct workshop workshop;
	struct replay replay;
	struct sift_error *error;
	VEC(struct sighted_event) events; /* it changes only while the workers rest */
	VEC(sighting_vec) pages;	  /* by slot */

	sighting_vec entries; /* each thread's latest; without a comm, it has none */
	struct table entries_by_tid;
	struct bytes calls; /* the tracer's, each as far as it is used */
	size_t calls_printed;

	uint64_t exec_time; /* of the command, before which it is still us */
	bool has_lost, is_stopped;
};

static void merger_destroy(struct merger *merger)
{
	merger->trace->merger = NULL;
	replay_destroy(&merger->replay);
	workshop_destroy(&merger->workshop);
	vec_each(page, &merger->pages)
		vec_free(page);
	vec_each(entry, &merger->entries)
		sighting_destroy(entry);
	vec_free(&merger->events);
	vec_free(&merger->pages);
	vec_free(&merger->entries);
	table_destroy(&merger->entries_by_tid);
	bytes_destroy(&merger->calls);
	sift_error_free(merger->error);
}

static bool is_live(const struct merger *merger)
{
	return merger->trace->options->sampler.start != NULL;
}

static struct sighting *entry_of(struct merger *merger, uint32_t tid)
{
	if (table_get(&merger->entries_by_tid, tid) == TABLE_NONE) {
		table_add(&merger->entries_by_tid, tid, (uint32_t)merger->entries.count);
		vec_push(&merger->entries, (struct sighting){});
	}
	return &merger->entries.items[table_get(&merger->entries_by_tid, tid)];
}

static void forget(struct sighting *entry)
{
	sighting_destroy(entry);
	*entry = (struct sighting){};
}

static size_t call_bytes(const struct call *call)
{
	return align_up(offsetof(struct call, pieces) + call->used, sizeof(uint64_t));
}

void merger_take_call(struct merger *merger, const struct call *call)
{
	const size_t start = merger->calls.size;

	bytes_add(&merger->calls, call, offsetof(struct call, pieces) + call->used);
	bytes_pad(&merger->calls, start);
	if (merger->calls.failed)
		out_of_memory();
}

/* A thread's latest entry is this call's, unless that call's own was lost. */
static void print_call(struct merger *merger, const struct call *call)
{
	struct sighting *entry = entry_of(merger, call->tid);
	const bool is_its_own =
		entry->comm && entry->code == (uint32_t)call->code &&
		(!merger->has_lost || entry->time + PROBES_APART_NS >= call->start_ns);

	line_print(&merger->trace->lines, call, is_its_own ? entry->stack : NULL);
	forget(entry);
}

/* The tracer's ring is read only as far as is needed, so that it is what holds the calls meanwhile.
 */
static void print_calls_until(struct merger *merger, uint64_t time)
{
	while (merger->trace->tracer) {
		if (merger->calls_printed == merger->calls.size) {
			merger->calls_printed = merger->calls.size = 0;
			tracer_read_calls(merger->trace->tracer);
		}

		const struct call *call =
			merger->calls.size
				? (const struct call *)(merger->calls.data + merger->calls_printed)
				: NULL;

		if (!call || call->end_ns > time)
			return;
		print_call(merger, call);
		merger->calls_printed += call_bytes(call);
	}
}

static bool is_ignored(const struct merger *merger, const struct sighting *sighting)
{
	vec_each(pid, &merger->trace->options->ignored_pids)
		if (*pid == sighting->pid)
			return true;
	return is_live(merger) && sighting->pid == (uint32_t)getpid();
}

/* A call that began before the recording, as a new thread's clone did, has only its exit. */
static void take_exit(struct merger *merger, const struct sighting *exit)
{
	struct sighting *entry = entry_of(merger, exit->tid);

	if (entry->comm)
		pair_take(merger->trace, entry,
			  entry->code == exit->code || exit->code == UINT32_MAX ? exit : NULL);
	forget(entry);
}

static void take_sighting(struct merger *merger, struct sighting *sighting)
{
	struct trace *trace = merger->trace;

	if (sighting->time < merger->exec_time)
		return;
	if (!trace->lines.start_ns)
		trace->lines.start_ns = sighting->time;
	print_calls_until(merger, sighting->time);
	if (is_ignored(merger, sighting)) {
		trace->sightings.filtered += sighting->kind < SIGHTING_ENTRY;
		trace->besides.filtered += sighting->kind == SIGHTING_ENTRY && !is_live(merger);
	} else if (sighting->kind == SIGHTING_ENTRY) {
		struct sighting *entry = entry_of(merger, sighting->tid);

		if (entry->comm && !is_live(merger))
			pair_take(trace, entry, NULL);
		forget(entry);
		*entry = *sighting;
		sighting->stack = NULL;
	} else if (sighting->kind == SIGHTING_EXIT) {
		take_exit(merger, sighting);
	} else if (trace->options->lines) {
		line_print_sighting(&trace->lines, sighting,
				    merger->events.items[sighting->event].name);
	}
}

static struct sift_error *admit(void *context, struct sequencer *sequencer,
				const struct event *event)
{
	struct merger *merger = context;
	const enum sighting_kind kind = sighting_kind_of(event, !is_live(merger));
	const char *fault = attr_is_software(&event->attr.is, PERF_COUNT_SW_PAGE_FAULTS_MAJ)
				    ? "majfault"
				    : "minfault";
	struct utsname here = {};

	uname(&here);
	if (kind >= SIGHTING_ENTRY &&
	    !equal(sequencer_recording(sequencer)->architecture, here.machine))
		return error_new("it is from %s, whose system calls have other numbers. Read it "
				 "there, or use script",
				 sequencer_recording(sequencer)->architecture);
	sequencer_drain(sequencer);
	vec_extend(&merger->events, event->index + 1);
	merger->events.items[event->index] = (struct sighted_event){
		kind, names_intern(binaries_names(merger->workshop.binaries),
				   kind == SIGHTING_FAULT ? fault : event->name)};
	return NULL;
}

static void work(void *context, struct worker *worker, const struct batch *batch)
{
	struct merger *merger = context;
	struct hit hit = {};

	for (size_t i = 0; i < batch->samples.count; i++) {
		worker_open_hit(worker, batch, i, &hit);
		if (hit.is_chosen_task)
			vec_push(&merger->pages.items[batch->slot],
				 sighting_of(&hit, merger->events.items[hit.event->index].kind,
					     merger->trace->options));
	}
}

static void join(void *context, const struct batch *batch)
{
	struct merger *merger = context;
	sighting_vec *page = &merger->pages.items[batch->slot];

	vec_each(sighting, page) {
		take_sighting(merger, sighting);
		sighting_destroy(sighting);
	}
	page->count = 0;
}

static struct sift_error *on_other(void *context, struct sequencer *sequencer,
				   const struct record *record, bool after)
{
	struct merger *merger = context;
	const struct record_header *header = record->header;

	if (!after)
		return NULL;
	merger->has_lost |= header->type == RECORD_LOST || header->type == RECORD_LOSS_SPAN;
	if (header->type == RECORD_COMM && header->misc & MISC_COMM_EXEC)
		merger->exec_time = MIN(merger->exec_time, record->sample.time);
	if (header->type == RECORD_READ && is_live(merger)) {
		sequencer_drain(sequencer);
		print_calls_until(merger, record->sample.time);
	}
	/* Such as exit_group, which would otherwise come at the very end. */
	if (header->type == RECORD_EXIT && !is_live(merger)) {
		sequencer_drain(sequencer);
		take_exit(merger, &(struct sighting){.tid = record_as(task, header)->tid,
						     .code = UINT64_MAX});
	}
	return NULL;
}

static bool on_pause(void *context, struct sequencer *sequencer)
{
	struct merger *merger = context;
	struct trace *trace = merger->trace;
	struct pollfd own;

	(void)sequencer;
	if (!is_live(merger) || merger->is_stopped)
		return true;
	target_wait(&trace->target, &own, 1, 0);
	merger->error = trace_keep_up(trace);
	merger->is_stopped = merger->error || !target_is_running(&trace->target);
	if (merger->is_stopped && trace->tracer)
		merger->error = merger->error ?: tracer_stop(trace->tracer);
	if (merger->is_stopped)
		trace->options->sampler.stop(trace->options->sampler.context);
	return true;
}

/* The kernel's filter for the entries of the wanted calls, to be freed. NULL if those are too many.
 */
static char *filter_for_calls(const struct syscalls *syscalls)
{
	scoped(out) struct out text = {};
	size_t count = 0;

	for (uint32_t number = 0; number < RULE_NUMBERS; number++) {
		if (!syscalls->rules[number].wanted &&
		    !syscalls->rules[rule_index(number | CALL_COMPAT)].wanted)
			continue;
		out_printf(&text, "%sid == %u", count++ ? " || " : "", number);
	}
	return count && count <= MOST_FILTERED_CALLS ? xstrdup(out_text(&text)) : NULL;
}

static void close_books(struct merger *merger)
{
	const struct recording *recording = *merger->replay.recordings.items;
	struct trace *trace = merger->trace;

	vec_each(entry, &merger->entries)
		if (entry->comm && !is_live(merger))
			pair_take(trace, entry, NULL);
	vec_each(event, &recording->meta->events) {
		const struct balance balance = ledger_balance(recording->ledger, *event);
		const enum sighting_kind kind = sighting_kind_of(*event, !is_live(merger));

		if (event_is_dummy(*event))
			continue;
		trace->sightings.filtered += kind < SIGHTING_ENTRY ? balance.filtered : 0;
		trace->sightings.lost += kind < SIGHTING_ENTRY ? balance.lost : 0;
		if (kind == SIGHTING_ENTRY && is_live(merger))
			trace->sightings.lost_stacks += balance.lost;
		else if (kind == SIGHTING_ENTRY)
			trace->besides.lost_lines = trace->besides.lost_counts += balance.lost;
	}
}

static struct sift_error *read_samples(struct merger *merger, const struct consumer *consumer)
{
	const struct replay_options *options = &merger->trace->options->samples;

	workshop_open(&merger->workshop, options);
	TRY(replay_open(&merger->replay, &merger->workshop, options, consumer));
	vec_extend(&merger->pages, replay_slots(&merger->replay));
	TRY(replay_run(&merger->replay));
	close_books(merger);
	return take(merger->error);
}

struct sift_error *trace_follow_samples(struct trace *trace)
{
	const struct trace_sampler *sampler = &trace->options->sampler;
	scoped(merger) struct merger merger = {trace};
	const struct consumer consumer = {.context = &merger,
					  .other = on_other,
					  .admit = admit,
					  .pause = on_pause,
					  .work = work,
					  .join = join,
					  .needs_symbols = true};
	scoped(memory) char *calls = filter_for_calls(trace->syscalls);

	if (!is_live(&merger))
		return read_samples(&merger, &consumer) ?: replay_damage(&merger.replay);
	if (trace->target.kind == TARGET_COMMAND && !trace->options->target.delay_ms)
		merger.exec_time = UINT64_MAX;
	TRY(trace_sleep_out_delay(trace));
	if (trace->options->target.delay_ms && !target_is_running(&trace->target))
		return NULL;
	trace->merger = &merger;

	scoped(error) struct sift_error *error = sampler->start(sampler->context, &trace->target, calls) ?: trace_start(trace) ?: read_samples(&merger, &consumer);

	/* The recorder also ends by itself, with the last task. */
	if (!error && !merger.is_stopped && trace->tracer)
		error = tracer_stop(trace->tracer);
	if (!error)
		print_calls_until(&merger, UINT64_MAX);
	return sampler->finish(sampler->context) ?: take(error);
}
