#include "cli/trace_sampler.h"

#include "base/cleanup.h"
#include "base/thread.h"

#define QUEUE_BYTES (4 * MIB)

static void note_sampling(void *context)
{
	struct sampler *sampler = context;

	sampler->is_sampling = true;
	sem_post(&sampler->has_started);
}

static void note_end(void *context, struct sift_error *error)
{
	struct sampler *sampler = context;

	sampler->error = error;
	sem_post(&sampler->has_started);
}

/* To the recorder, the trace's command is a process that already runs. */
static void aim(struct sampler *sampler, const struct target *target)
{
	static char *const no_command[] = {NULL};
	struct target_options *own = &sampler->record.target;

	*own = *target->options;
	own->control = &sampler->recording.control;
	own->command = no_command;
	own->timeout_ms = own->delay_ms = 0;
	if (target->kind != TARGET_COMMAND)
		return;
	own->pids = sampler->pid = xformat("%d", target->workload.pid);
	own->children = target->workload.started && !own->no_inherit;
}

/* Under -a, each call that we make to print a stack would bring another. */
static struct sift_error *add_call_stacks(struct sampler *sampler, const char *calls)
{
	event_specs *events = &sampler->record.events;

	TRY(event_specs_parse(events, CALL_ENTRY_EVENT "/name=" CALL_STACK_EVENT "/"));
	TRY(event_specs_exclude_us(events, events->count - 1));
	return calls ? event_specs_add_filter(events, events->count - 1, calls) : NULL;
}

static struct sift_error *start(void *context, const struct target *target, const char *calls)
{
	struct sampler *sampler = context;

	aim(sampler, target);
	if (sampler->wants_call_stacks)
		TRY(add_call_stacks(sampler, calls));
	TRY(recording_thread_start(&sampler->recording, note_end, sampler));
	pthread_setname_np(sampler->recording.thread, HELPER_THREAD_NAME);
	TEMP_FAILURE_RETRY(sem_wait(&sampler->has_started));
	return sampler->is_sampling ? NULL : take(sampler->error);
}

static void stop(void *sampler)
{
	recording_thread_stop(&((struct sampler *)sampler)->recording);
}

static struct sift_error *finish(void *context)
{
	struct sampler *sampler = context;

	queue_end_reading(sampler->record.queue);
	recording_thread_join(&sampler->recording);
	return take(sampler->error);
}

struct sift_error *sampler_open(struct sampler *sampler, struct trace_options *trace)
{
	struct record_options *record = &sampler->record;

	record->queue = trace->samples.queue = queue_new(QUEUE_BYTES);
	if (!record->queue)
		return error_no_memory();
	record->output = "trace";
	record->clock = CLOCK_MONOTONIC;
	record->period = 1;
	record->has_heartbeat = record->no_cache = record->quiet = true;
	record->listener = (struct record_listener){.context = sampler, .started = note_sampling};
	sem_init(&sampler->has_started, 0, 0);
	vec_push(&trace->samples.inputs, xstrdup("-"));
	trace->sampler = (struct trace_sampler){start, stop, finish, sampler};
	return recording_thread_open(&sampler->recording, record);
}

void sampler_destroy(struct sampler *sampler)
{
	recording_thread_destroy(&sampler->recording);
	if (sampler->record.queue)
		queue_free(sampler->record.queue);
	event_specs_destroy(&sampler->record.events);
	sift_error_free(sampler->error);
	free(sampler->pid);
}
