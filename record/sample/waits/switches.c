/*
 * The source of waits that needs no BPF. The kernel's switch records give the times. Where we may
 * sample the kernel, the event context-switches gives each wait its stack. Otherwise a wait has one
 * only if it lasts until our next glance, when we peek at its thread.
 */
#include "base/cleanup.h"
#include "base/clock.h"
#include "record/events/trial.h"
#include "record/sample/configure.h"
#include "record/sample/recorder.h"
#include "record/sample/waits/causes.h"
#include "record/sample/waits/peek.h"
#include "record/sample/waits/teller.h"
#include "record/target/proc.h"
#include "replay/waits/pairing.h"

#define GLANCE_NS (10 * NS_PER_MS)
#define PEEKS_PER_GLANCE 256
#define RING_BYTES MIB
#define DUMP_BYTES (16 * KIB)
#define DUMPING_RING_BYTES (16 * MIB)

/* Among the kernel's records, in the order of time. Their types are those of no record. */
enum note_type {
	NOTE_PEEK = RECORD_ATTR, /* a sample follows */
	NOTE_GAP,
};

struct note_record {
	struct record_header header;
	uint32_t tid, state;
	uint64_t time; /* of a peek: when the wait began; of a gap: when it ended */
} PACKED;

struct queued_record {
	uint64_t time;
	size_t offset;
};

struct short_waits {
	struct wait sum;
	struct clue stack;
};

struct switch_source {
	struct wait_source is;
	event_specs specs;
	struct event event, peeked; /* the second is that of the samples in our notes */
	struct counters counters;
	VEC(struct ring) rings;
	struct bytes records, spare;
	VEC(struct queued_record) queue;
	uint64_t horizon_ns; /* all before has been read */
	bool cuts, is_stopped;
	struct pairing pairing;
	VEC(struct short_waits) sums;
	struct table sums_by_key;
};

static void decode_stack(const struct clue *clue, struct wait *wait)
{
	struct sample sample = {};

	if (!clue->event || !sample_decode(&sample, &clue->event->attr.is, clue_header(clue)))
		return;
	wait->sample.callchain = sample.callchain;
	wait->sample.callchain_count = sample.callchain_count;
	wait->sample.user_registers = sample.user_registers;
	wait->sample.stack = sample.stack;
	wait->sample.stack_size = sample.stack_size;
	wait->sample.stack_room = sample.stack_room;
}

static void add_to_sum(struct switch_source *source, const struct wait *wait,
		       const struct clue *stack)
{
	const struct sample *sample = &wait->sample;
	const uint64_t key =
		hash_mix(hash_mix(sample->tid, (uint64_t)sample->cpu << 16 | sample->weight2),
			 hash_bytes(sample->callchain, sample->callchain_count * sizeof(uint64_t)));

	if (table_get(&source->sums_by_key, key) == TABLE_NONE) {
		table_add(&source->sums_by_key, key, (uint32_t)source->sums.count);
		vec_push(&source->sums, (struct short_waits){*wait});
		if (stack->event)
			clue_set(&vec_last(&source->sums).stack, stack->event, clue_header(stack));
		vec_last(&source->sums).sum.sample.weight3 = WAIT_IS_SUM;
		vec_last(&source->sums).sum.whole_ns = 0;
		return;
	}

	struct sample *sum = &source->sums.items[table_get(&source->sums_by_key, key)].sum.sample;

	sum->time = sample->time;
	sum->period += sample->period;
	sum->weight++;
}

static void tell_sums(struct switch_source *source)
{
	vec_each(each, &source->sums) {
		decode_stack(&each->stack, &each->sum);
		teller_add_wait(source->is.recorder, &each->sum, NULL);
		bytes_destroy(&each->stack.record);
	}
	source->sums.count = 0;
	table_destroy(&source->sums_by_key);
	source->sums_by_key = (struct table){};
}

static void hear_wait(void *context, const struct paired_wait *paired)
{
	struct switch_source *source = context;
	const struct paired_thread *thread = paired->thread;
	struct wait wait = {{.pid = thread->pid,
			     .tid = thread->tid,
			     .cpu = thread->cpu,
			     .time = paired->end_ns,
			     .period = paired->end_ns - thread->since_ns,
			     .weight = 1,
			     .weight2 = thread->state,
			     .weight3 = paired->flags},
			    .whole_ns = paired->end_ns - thread->began_ns};

	decode_stack(&thread->stack, &wait);
	if (!paired->flags && !wait.sample.stack_room &&
	    wait.whole_ns < source->is.recorder->waits.threshold_ns)
		add_to_sum(source, &wait, &thread->stack);
	else
		teller_add_wait(source->is.recorder, &wait, NULL);
}

static void hear_times(void *context, const struct thread_times_record *times)
{
	teller_add_times(((struct switch_source *)context)->is.recorder, times);
}

static void take_peek(struct switch_source *source, const struct note_record *note)
{
	struct paired_thread *thread = pairing_find(&source->pairing, note->tid);

	if (!thread || thread->state != STATE_BLOCKED || thread->began_ns != note->time)
		return;
	thread->state = (enum thread_state)note->state;
	if (!thread->stack.event)
		clue_set(&thread->stack, &source->peeked, (const struct record_header *)(note + 1));
}

static void take_switch(struct pairing *pairing, const struct record_header *header,
			const struct sample *task)
{
	struct paired_thread *thread =
		pairing_see(pairing, task->pid, task->tid, STATE_RUNNING, task->time);

	thread->cpu = task->cpu;
	if (!(header->misc & MISC_SWITCH_OUT))
		pairing_arrive(pairing, thread, task->time);
	else
		pairing_leave(pairing, thread,
			      header->misc & MISC_SWITCH_PREEMPT ? STATE_RUNNABLE : STATE_BLOCKED,
			      task->time);
}

static struct sample task_of(const struct switch_source *source, const struct record_header *header)
{
	struct sample task = {};

	if (header->type == RECORD_SAMPLE)
		sample_decode(&task, &source->event.attr.is, header);
	else
		trailer_decode(&task, &source->event.attr.is, header);
	return task;
}

static void take_record(struct switch_source *source, const struct record_header *header)
{
	struct pairing *pairing = &source->pairing;
	const struct task_record *other = record_as(task, header);
	const struct sample task = task_of(source, header);
	struct paired_thread *thread = pairing_find(pairing, task.tid);

	/* The idle tasks, and those that have exited, which have no id any more. */
	if (!task.tid || task.tid == NO_PID)
		return;
	switch (header->type) {
	case RECORD_SAMPLE:
		if (!thread)
			break;
		pairing_notice(pairing, thread, task.time);
		clue_set(&thread->stack, &source->event, header);
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		if (thread || !(header->misc & MISC_SWITCH_OUT))
			take_switch(pairing, header, &task);
		break;
	case RECORD_COMM:
		if (header->misc & MISC_COMM_EXEC)
			pairing_exec(pairing, task.pid, task.time);
		pairing_see(pairing, task.pid, task.tid, STATE_RUNNING, task.time);
		break;
	case RECORD_FORK:
		if (source->event.attr.is.inherit ||
		    source->is.recorder->target.kind == TARGET_CPUS)
			pairing_see(pairing, other->pid, other->tid, STATE_RUNNABLE, task.time);
		break;
	case RECORD_EXIT:
		if (thread)
			pairing_end(pairing, thread, task.time);
		break;
	default:
		break;
	}
}

static size_t begin_note(struct switch_source *source, struct note_record note, uint64_t time)
{
	vec_push(&source->queue, (struct queued_record){time, source->records.size});
	return bytes_begin_record(&source->records, &note.header, sizeof(note));
}

static void read_rings(struct switch_source *source)
{
	const clockid_t clock = source->is.recorder->options->clock;
	const uint64_t before_ns = source->horizon_ns;
	struct bytes *records = &source->records;

	source->horizon_ns = clock_ns(clock);
	vec_each(ring, &source->rings) {
		const size_t start = records->size;
		const size_t room = ring_read(ring, ring_head(ring), records);
		uint64_t last_ns = before_ns;

		if (records->failed)
			out_of_memory();
		records_each(header, records->data + start, records->size - start) {
			last_ns = task_of(source, header).time;
			vec_push(&source->queue,
				 (struct queued_record){last_ns, (size_t)((const uint8_t *)header -
									  records->data)});
		}
		if (room < configure_sample_bytes(&source->event.attr.is) + KIB)
			bytes_end_record(records,
					 begin_note(source,
						    (struct note_record){{NOTE_GAP},
									 .time = clock_ns(clock)},
						    last_ns));
	}
}

COMPARISON(by_time, struct queued_record)
{
	return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

/* What is later than the horizon may yet be overtaken by another CPU's, and stays. */
static void take_queue(struct switch_source *source)
{
	const struct bytes records = source->records;
	size_t left = 0;

	source->records = source->spare;
	source->records.size = 0;
	vec_sort(&source->queue, by_time);
	vec_each(queued, &source->queue) {
		const struct record_header *header =
			(const struct record_header *)(records.data + queued->offset);

		if (queued->time > source->horizon_ns) {
			source->queue.items[left++] =
				(struct queued_record){queued->time, source->records.size};
			bytes_add(&source->records, header, header->size);
		} else if (header->type == NOTE_PEEK) {
			take_peek(source, record_as(note, header));
		} else if (header->type == NOTE_GAP) {
			pairing_doubt(&source->pairing, record_as(note, header)->time);
		} else {
			take_record(source, header);
		}
	}
	source->queue.count = left;
	source->spare = records;
}

/* The note takes its turn among the switches, which then show whether the thread had run. */
static void peek(struct switch_source *source, const struct paired_thread *thread)
{
	struct circumstances circumstances;
	struct user_registers registers;
	struct peeked_registers room;
	struct bytes *dump = &source->spare;
	struct sample sample = {};

	if (!peek_at_call(thread->pid, thread->tid, &circumstances, &registers))
		return;

	const uint64_t chain[] = {PERF_CONTEXT_USER, registers.pc};

	dump->size = 0;
	if (!thread->stack.event && source->is.recorder->waits.call_graph.kind != CALL_GRAPH_NONE) {
		const bool is_whole = peek_at_stack(thread->tid, registers.sp, dump);

		sample = (struct sample){.callchain = chain,
					 .callchain_count = ARRAY_SIZE(chain),
					 .user_registers = registers_as_sampled(&registers, &room),
					 .stack = dump->data,
					 .stack_size = dump->size,
					 .stack_room = dump->size + is_whole};
	}

	const size_t start = begin_note(
		source,
		(struct note_record){
			{NOTE_PEEK}, thread->tid, state_in(circumstances), thread->began_ns},
		clock_ns(source->is.recorder->options->clock));

	sample_encode(&source->records, &source->peeked.attr.is, &sample, 0);
	bytes_end_record(&source->records, start);
}

static void peek_at_the_blocked(struct switch_source *source)
{
	size_t left = PEEKS_PER_GLANCE;

	vec_each(thread, &source->pairing.threads) {
		if (!left || thread->state != STATE_BLOCKED || thread->was_looked_at)
			continue;
		left--;
		thread->was_looked_at = true;
		peek(source, thread);
	}
}

static void tell(struct wait_source *is)
{
	struct switch_source *source = (struct switch_source *)is;

	take_queue(source);
	peek_at_the_blocked(source);
	if (source->cuts) {
		read_rings(source);
		take_queue(source);
		pairing_cut(&source->pairing, source->horizon_ns);
	}
	tell_sums(source);
	source->cuts = false;
	if (!source->is_stopped)
		return;
	counters_enable(&source->counters, NO_LEADER, false);
	read_rings(source);
	source->queue.count = source->records.size = 0;
	pairing_destroy(&source->pairing);
	source->is_stopped = false;
}

static struct sift_error *gather(struct wait_source *is, bool cuts)
{
	struct switch_source *source = (struct switch_source *)is;

	source->cuts |= cuts;
	read_rings(source);
	return NULL;
}

static void see_thread(struct switch_source *source, uint32_t tid)
{
	const uint64_t now = clock_ns(source->is.recorder->options->clock);
	struct task_status status;

	if (proc_status((pid_t)tid, &status) && !status.is_zombie)
		pairing_see(&source->pairing, (uint32_t)status.pid, tid,
			    status.is_running ? STATE_RUNNING : STATE_BLOCKED, now)
			->began_ns--;
}

static struct sift_error *start(struct wait_source *is)
{
	struct switch_source *source = (struct switch_source *)is;
	const struct target *target = &is->recorder->target;
	scoped(memory) u32_vec pids = {};
	scoped(memory) u32_vec tids = {};

	if (target->kind == TARGET_COMMAND && !target->workload.started)
		return NULL;
	counters_enable(&source->counters, NO_LEADER, true);
	if (target->kind == TARGET_TASKS)
		target_threads(target, &tids);
	if (target->kind == TARGET_COMMAND)
		vec_push(&pids, (uint32_t)target->workload.pid);
	if (target->kind == TARGET_COMMAND && !target->options->no_inherit)
		processes_below(&(u32_vec){(uint32_t[]){*pids.items}, 1, 1}, &pids);
	if (target->kind == TARGET_CPUS)
		proc_processes(&pids);
	vec_each(pid, &pids)
		proc_threads((pid_t)*pid, &tids);
	vec_each(tid, &tids)
		see_thread(source, *tid);
	return NULL;
}

static void stop(struct wait_source *is)
{
	((struct switch_source *)is)->is_stopped = true;
}

static struct sift_error *connect_counter(void *context, const struct counter *counter)
{
	const struct switch_source *source = context;

	return ring_connect(
		&source->rings.items[vec_count_up_to(&source->rings, cpu, counter->cpu) - 1],
		counter->fd);
}

static struct sift_error *open_rings(struct switch_source *source)
{
	vec_each(cpu, &source->is.recorder->target.cpus) {
		vec_push(&source->rings, (struct ring){});
		TRY(ring_open(&vec_last(&source->rings), (int)*cpu,
			      source->is.buffer_bytes / (size_t)getpagesize(),
			      &source->event.attr.is));
	}
	return NULL;
}

static struct sift_error *open_source(struct wait_source *is)
{
	struct switch_source *source = (struct switch_source *)is;

	source->counters = (struct counters){.specs = &source->specs,
					     .target = &is->recorder->target,
					     .per_cpu = true,
					     .prepare = connect_counter,
					     .context = source};
	return counters_open(&source->counters);
}

static void free_source(struct wait_source *is)
{
	struct switch_source *source = (struct switch_source *)is;

	counters_destroy(&source->counters);
	vec_each(ring, &source->rings)
		ring_destroy(ring);
	event_specs_destroy(&source->specs);
	pairing_destroy(&source->pairing);
	bytes_destroy(&source->records);
	bytes_destroy(&source->spare);
	vec_free(&source->rings);
	vec_free(&source->queue);
	vec_free(&source->sums);
	vec_free(&is->rings);
	free(source);
}

struct sift_error *switch_source_new(struct recorder *recorder, struct wait_source **result)
{
	static const struct wait_source_kind kind = {open_source, start, gather,
						     tell,	  stop,	 free_source};
	const struct call_graph call_graph = recorder->waits.call_graph;
	struct switch_source *source = xnew(struct switch_source);
	struct event_spec *spec =
		event_specs_add(&source->specs, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	scoped(event_trial) struct event_trial trial = {
		.specs = &source->specs,
		.site = counters_trial_site(&recorder->target, true),
		.remarks = &recorder->target.options->remarks};

	source->is = (struct wait_source){&kind, recorder, .fd = -1, .glance_ns = GLANCE_NS};
	source->pairing = (struct pairing){hear_wait, hear_times, source};
	*result = &source->is;
	TRY(configure_switches(spec, recorder->options, &recorder->target,
			       call_graph.kind == CALL_GRAPH_FULL
				       ? (struct call_graph){CALL_GRAPH_DWARF, DUMP_BYTES}
				       : call_graph));
	TRY(event_trial_negotiate(&trial, 0));
	source->is.sees_kernel = !spec->attr.is.exclude_kernel;
	if (!source->is.sees_kernel)
		spec->attr.is.sample_stack_user = 0;
	source->event.attr = spec->attr;
	source->peeked.attr.is = (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN |
									 PERF_SAMPLE_REGS_USER |
									 PERF_SAMPLE_STACK_USER,
							  .sample_regs_user = all_registers()};
	source->is.buffer_bytes = recorder->options->ring_pages * (size_t)getpagesize()
					  ?: spec->attr.is.sample_stack_user ? DUMPING_RING_BYTES
									     : RING_BYTES;
	/* It leaves at least half of what a user may lock to the other rings. */
	while (!recorder->options->ring_pages &&
	       source->is.buffer_bytes * recorder->target.cpus.count > rings_lockable_bytes() / 2 &&
	       source->is.buffer_bytes > (size_t)getpagesize())
		source->is.buffer_bytes /= 2;
	TRY(open_rings(source));
	vec_each(ring, &source->rings)
		vec_push(&source->is.rings, ring);
	return NULL;
}
