/* The source of waits that runs in the scheduler: from its news and its tallies, to the teller. */
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "bpf/waits.h"
#include "record/sample/configure.h"
#include "record/sample/recorder.h"
#include "record/sample/waits/causes.h"
#include "record/sample/waits/peek.h"
#include "record/sample/waits/teller.h"
#include "replay/stack/stack_end.h"

#define WORD sizeof(uint64_t)
#define LEAST_RING_BYTES (8 * MIB)
#define RING_BYTES_PER_CPU MIB
#define MOST_RING_BYTES (256 * MIB)
#define USUAL_POINTER_FRAMES 127

/* What later news of a thread refers to. */
struct dossier {
	uint32_t tid;
	struct bytes ahead; /* the registers, the message and the words of a NEWS_STACK */
	uint64_t read_ns;   /* when we had read those words ourselves; or 0 */
	struct bytes waker; /* a NEWS_WAKER, until its wait has come */
};

struct known_tally {
	uint64_t generation; /* 0: it has never been used */
	struct wait_news opening;
	struct bytes chain;
	uint16_t mark;
	struct tally_part runnable, blocked; /* that have been told */
};

struct news_source {
	struct wait_source is;
	struct kernel_waits *kernel;
	uint32_t pointer_frames;
	bool has_kernel_stacks;
	uint64_t interrupts_start, interrupts_end; /* the code by which they enter the kernel */

	struct bytes news, chain, waker_chain;
	uint64_t offset_ns; /* from the kernel's monotonic clock to the recording's */
	uint64_t told_ns;
	struct waits_loss lost;
	VEC(struct dossier) dossiers;
	struct table dossiers_by_tid;
	VEC(struct known_tally) tallies;
	struct table tallies_by_index;
};

static void hear(void *context, const struct wait_news *news)
{
	struct news_source *source = context;

	bytes_add(&source->news, news, news->size);
	source->is.gathered_bytes += news->size;
}

static struct dossier *find_dossier(const struct news_source *source, uint32_t tid)
{
	const uint32_t index = table_get(&source->dossiers_by_tid, tid);

	return index == TABLE_NONE ? NULL : &source->dossiers.items[index];
}

static struct dossier *dossier_of(struct news_source *source, uint32_t tid)
{
	if (!find_dossier(source, tid)) {
		table_add(&source->dossiers_by_tid, tid, (uint32_t)source->dossiers.count);
		vec_push(&source->dossiers, (struct dossier){tid});
	}
	return find_dossier(source, tid);
}

static void close_dossier(struct news_source *source, struct dossier *dossier)
{
	table_remove(&source->dossiers_by_tid, dossier->tid);
	bytes_destroy(&dossier->ahead);
	bytes_destroy(&dossier->waker);
	*dossier = vec_last(&source->dossiers);
	if (dossier != &source->dossiers.items[--source->dossiers.count])
		table_put(&source->dossiers_by_tid, dossier->tid,
			  (uint32_t)(dossier - source->dossiers.items));
}

static void replace(struct bytes *bytes, const void *data, size_t size)
{
	bytes->size = 0;
	bytes_add(bytes, data, size);
	if (bytes->failed)
		out_of_memory();
}

static struct stack_message *message_ahead(const struct dossier *dossier)
{
	return (struct stack_message *)(dossier->ahead.data + sizeof(struct user_registers));
}

static void take_stack(struct news_source *source, const struct wait_news *news)
{
	struct dossier *dossier = dossier_of(source, news->tid);
	struct bytes *copy = &source->chain;
	const size_t head_bytes = sizeof(struct user_registers) + sizeof(struct stack_message);

	replace(&dossier->ahead, news + 1, news->size - sizeof(*news));
	dossier->read_ns = 0;
	if (message_ahead(dossier)->kind != MESSAGE_UNREAD)
		return;
	copy->size = 0;

	const bool is_whole = peek_at_stack(news->tid, message_ahead(dossier)->sp, copy);

	dossier->read_ns = clock_ns(CLOCK_MONOTONIC);
	message_ahead(dossier)->kind = is_whole ? MESSAGE_DUMP : MESSAGE_CUT_DUMP;
	if (source->pointer_frames) {
		peek_follow_frames((const struct user_registers *)(news + 1), copy->data,
				   copy->size, source->pointer_frames, &dossier->ahead);
		message_ahead(dossier)->kind = MESSAGE_NO_STACK;
	} else {
		bytes_add(&dossier->ahead, copy->data, copy->size);
	}
	if (dossier->ahead.failed)
		out_of_memory();
	message_ahead(dossier)->count = (uint16_t)((dossier->ahead.size - head_bytes) / WORD);
}

static void add_frames(struct bytes *chain, uint64_t context, const void *frames, size_t count)
{
	if (!count)
		return;
	bytes_u64(chain, context);
	bytes_add(chain, frames, count * WORD);
}

/* A chain of frame pointers has MESSAGE_NO_STACK, and a walk that got stuck, MESSAGE_DUMP. */
static uint16_t mark_of(enum message_kind kind)
{
	static const uint8_t ends[] = {[MESSAGE_WHOLE] = STACK_WHOLE,
				       [MESSAGE_GUESSED] = STACK_UNKNOWN,
				       [MESSAGE_TOO_DEEP] = STACK_TOO_DEEP,
				       [MESSAGE_DUMP] = STACK_SHORT_DUMP};
	struct record_header header = {};

	if (kind < ARRAY_SIZE(ends))
		unwound_mark(&header, UNWOUND_IN_KERNEL, ends[kind]);
	return header.misc;
}

static void add_stack_ahead(const struct news_source *source, const struct wait_news *news,
			    struct wait *wait, struct bytes *chain, struct peeked_registers *room)
{
	const struct dossier *dossier = find_dossier(source, news->tid);

	if (!dossier || !dossier->ahead.size)
		return;

	const struct user_registers *registers = (const struct user_registers *)dossier->ahead.data;
	const struct stack_message *message = message_ahead(dossier);

	/* It had moved on by the time that we looked. */
	if (news->time < dossier->read_ns) {
		add_frames(chain, PERF_CONTEXT_USER, &registers->pc, 1);
		wait->mark = source->pointer_frames ? 0 : mark_of(MESSAGE_DUMP);
	} else if (message->kind == MESSAGE_DUMP || message->kind == MESSAGE_CUT_DUMP) {
		add_frames(chain, PERF_CONTEXT_USER, &registers->pc, 1);
		wait->sample.user_registers = registers_as_sampled(registers, room);
		wait->sample.stack = (const uint8_t *)(message + 1);
		wait->sample.stack_size = message->count * WORD;
		wait->sample.stack_room = wait->sample.stack_size + (message->kind == MESSAGE_DUMP);
	} else {
		add_frames(chain, PERF_CONTEXT_USER, message + 1, message->count);
		wait->mark = mark_of(message->kind);
	}
}

static struct wait wait_of(const struct news_source *source, const struct wait_news *news)
{
	return (struct wait){{.pid = news->pid,
			      .tid = news->tid,
			      .cpu = news->cpu,
			      .cgroup = news->cgroup,
			      .time = news->time + source->offset_ns}};
}

static void set_chain(struct wait *wait, const struct bytes *chain)
{
	if (chain->failed)
		out_of_memory();
	wait->sample.callchain = (const unaligned_u64 *)chain->data;
	wait->sample.callchain_count = (uint32_t)(chain->size / WORD);
}

/* Its stack lies in `chain` and `room`. */
static struct wait wait_with_stack(const struct news_source *source, const struct wait_news *news,
				   struct bytes *chain, struct peeked_registers *room)
{
	const __u64 *frames = (const __u64 *)(news + 1);
	struct wait wait = wait_of(source, news);

	chain->size = 0;
	add_frames(chain, PERF_CONTEXT_KERNEL, frames,
		   source->has_kernel_stacks ? news->kernel_frames : 0);
	add_frames(chain, PERF_CONTEXT_USER, frames + news->kernel_frames, news->user_frames);
	wait.mark = news->user_frames ? mark_of(news->user_end) : 0;
	if (news->flags & NEWS_STACK_WENT_AHEAD)
		add_stack_ahead(source, news, &wait, chain, room);
	set_chain(&wait, chain);
	return wait;
}

/* The task that an interrupt happened to meet had no part in the wakeup. False if it is unknown. */
static bool make_waker(struct news_source *source, struct wait_news *news, const struct wait *wait,
		       struct wait *waker)
{
	const __u64 *frames = (const __u64 *)(news + 1);
	bool is_interrupt = false;

	for (uint16_t i = 0; i < news->kernel_frames && !is_interrupt; i++) {
		is_interrupt =
			frames[i] >= source->interrupts_start && frames[i] < source->interrupts_end;
		if (is_interrupt)
			*news = (struct wait_news){
				.cpu = news->cpu, .time = news->time, .kernel_frames = i + 1};
	}
	if (!is_interrupt && !news->tid)
		return false;
	*waker = wait_with_stack(source, news, &source->waker_chain, NULL);
	waker->sample.weight = wait->sample.tid;
	waker->sample.weight2 = wait->sample.weight2;
	waker->sample.weight3 = is_interrupt ? WAKER_IS_INTERRUPT : 0;
	if (news->flags & NEWS_OF_OUTSIDER)
		teller_add_name(source->is.recorder, &waker->sample, news->comm);
	return true;
}

static void take_wait(struct news_source *source, const struct wait_news *news)
{
	struct peeked_registers room;
	struct wait waker, wait = wait_with_stack(source, news, &source->chain, &room);
	struct dossier *dossier = find_dossier(source, news->tid);
	struct wait_news *woken_by =
		dossier && dossier->waker.size ? (struct wait_news *)dossier->waker.data : NULL;

	wait.sample.period = news->wait.length_ns;
	wait.whole_ns = news->wait.whole_ns;
	wait.sample.weight = 1;
	wait.sample.weight2 =
		news->flags & NEWS_IS_RUNNABLE ? STATE_RUNNABLE : state_in(news->circumstances);
	wait.sample.weight3 = (news->flags & NEWS_BEGAN_EARLIER ? WAIT_BEGAN_EARLIER : 0) |
			      (news->flags & NEWS_GOES_ON ? WAIT_GOES_ON : 0);
	teller_add_wait(source->is.recorder, &wait,
			woken_by && woken_by->time == news->time &&
					make_waker(source, woken_by, &wait, &waker)
				? &waker
				: NULL);
	if (woken_by)
		dossier->waker.size = 0;
}

static void tell_part(struct news_source *source, const struct known_tally *tally,
		      struct tally_part *told, struct tally_part now, uint64_t last_ns)
{
	if (now.count == told->count)
		return;

	struct wait sum = wait_of(source, &tally->opening);

	set_chain(&sum, &tally->chain);
	sum.mark = tally->mark;
	sum.sample.time = last_ns + source->offset_ns;
	sum.sample.period = now.ns - told->ns;
	sum.sample.weight = now.count - told->count;
	sum.sample.weight2 =
		told == &tally->runnable ? STATE_RUNNABLE : state_in(tally->opening.circumstances);
	sum.sample.weight3 = WAIT_IS_SUM;
	*told = now;
	teller_add_wait(source->is.recorder, &sum, NULL);
}

static void tell_tally(struct news_source *source, struct known_tally *tally,
		       const struct wait_tally *now)
{
	tell_part(source, tally, &tally->blocked, now->blocked, now->last_ns);
	tell_part(source, tally, &tally->runnable, now->runnable, now->last_ns);
}

static void take_tally(struct news_source *source, const struct wait_news *news)
{
	if (table_get(&source->tallies_by_index, news->other) == TABLE_NONE) {
		table_add(&source->tallies_by_index, news->other, (uint32_t)source->tallies.count);
		vec_push(&source->tallies, (struct known_tally){});
	}

	struct known_tally *tally =
		&source->tallies.items[table_get(&source->tallies_by_index, news->other)];

	if (tally->generation)
		tell_tally(source, tally,
			   &(struct wait_tally){.last_ns = news->tally.last_ns,
						.runnable = news->tally.runnable,
						.blocked = news->tally.blocked});
	tally->generation = news->tally.generation;
	tally->opening = *news;
	tally->mark = wait_with_stack(source, news, &tally->chain, NULL).mark;
	tally->runnable = tally->blocked = (struct tally_part){};
}

static void take_times(struct news_source *source, const struct wait_news *news)
{
	const __u64 *spent_ns = news->times.spent_ns;

	teller_add_times(source->is.recorder,
			 &(struct thread_times_record){
				 .time = news->time + source->offset_ns,
				 .pid = news->pid,
				 .tid = news->tid,
				 .since = news->times.since + source->offset_ns,
				 .spent = {spent_ns[PHASE_RUNNING], spent_ns[PHASE_RUNNABLE],
					   spent_ns[PHASE_BLOCKED], spent_ns[PHASE_UNEXPLAINED]}});
	if (news->flags & NEWS_IS_LAST && find_dossier(source, news->tid))
		close_dossier(source, find_dossier(source, news->tid));
}

static void take_news(struct news_source *source, const struct wait_news *news)
{
	switch (news->kind) {
	case NEWS_WAIT:
		take_wait(source, news);
		break;
	case NEWS_WAKER:
		replace(&dossier_of(source, news->other)->waker, news, news->size);
		break;
	case NEWS_TALLY:
		take_tally(source, news);
		break;
	case NEWS_STACK:
		take_stack(source, news);
		break;
	default:
		take_times(source, news);
		break;
	}
}

static void tell_loss(struct news_source *source, uint64_t now)
{
	const struct waits_loss lost = kernel_waits_loss(source->kernel);

	teller_add_loss(source->is.recorder,
			&(struct lost_waits){source->told_ns, lost.waits - source->lost.waits,
					     lost.ns - source->lost.ns,
					     lost.wakers - source->lost.wakers});
	if (lost.tasks && !source->lost.tasks)
		remark(&source->is.recorder->options->target.remarks,
		       "the kernel had no memory to follow some threads, whose waits are missing");
	source->lost = lost;
	source->told_ns = now;
}

static void tell(struct wait_source *is)
{
	struct news_source *source = (struct news_source *)is;
	const clockid_t clock = is->recorder->options->clock;
	const uint64_t now = clock_ns(clock);

	source->offset_ns = clock == CLOCK_MONOTONIC ? 0 : now - clock_ns(CLOCK_MONOTONIC);
	if (source->news.failed)
		out_of_memory();
	for (size_t at = 0; at < source->news.size;) {
		const struct wait_news *news = (const struct wait_news *)(source->news.data + at);

		take_news(source, news);
		at += news->size;
	}
	source->news.size = 0;
	vec_each(tally, &source->tallies) {
		const struct wait_tally live =
			kernel_waits_tally(source->kernel, tally->opening.other);

		/* Otherwise its last figures are on their way. */
		if (live.generation == tally->generation)
			tell_tally(source, tally, &live);
	}
	tell_loss(source, now);
}

static struct sift_error *gather(struct wait_source *is, bool cuts)
{
	struct news_source *source = (struct news_source *)is;
	struct sift_error *error = cuts ? kernel_waits_cut(source->kernel) : NULL;

	kernel_waits_read(source->kernel);
	return error;
}

static struct sift_error *open_source(struct wait_source *is)
{
	const struct news_source *source = (struct news_source *)is;
	scoped(process_list) struct process_list list = {};

	while (target_list_processes(&is->recorder->target, &list))
		TRY(kernel_waits_follow(source->kernel, &list.pids));
	return NULL;
}

static struct sift_error *start(struct wait_source *is)
{
	return kernel_waits_start(((struct news_source *)is)->kernel);
}

static void stop(struct wait_source *is)
{
	kernel_waits_stop(((struct news_source *)is)->kernel);
}

static void free_source(struct wait_source *is)
{
	struct news_source *source = (struct news_source *)is;

	kernel_waits_close(source->kernel);
	while (source->dossiers.count)
		close_dossier(source, source->dossiers.items);
	vec_each(tally, &source->tallies)
		bytes_destroy(&tally->chain);
	vec_free(&source->dossiers);
	vec_free(&source->tallies);
	table_destroy(&source->dossiers_by_tid);
	table_destroy(&source->tallies_by_index);
	bytes_destroy(&source->news);
	bytes_destroy(&source->chain);
	bytes_destroy(&source->waker_chain);
	free(source);
}

static uint64_t ring_bytes(const struct recorder *recorder)
{
	const uint64_t wanted =
		recorder->options->ring_pages * (uint64_t)getpagesize()
			?: LEAST_RING_BYTES +
				   RING_BYTES_PER_CPU * (recorder->target.cpus.count - 1);
	uint64_t bytes = (uint64_t)getpagesize();

	while (2 * bytes <= MIN(wanted, MOST_RING_BYTES))
		bytes *= 2;
	return bytes;
}

static struct waits_constants choose_constants(const struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct call_graph call_graph = recorder->waits.call_graph;
	const struct target *target = &recorder->target;
	const bool has_stacks = call_graph.kind != CALL_GRAPH_NONE;
	struct waits_constants constants = {
		.threshold_ns = recorder->waits.threshold_ns,
		.ring_bytes = ring_bytes(recorder),
		.restart_call = SYS_restart_syscall,
		.name_format = "%ps",
		.user_stacks = !has_stacks || options->kernel_callchains ? USER_STACKS_NONE
			       : call_graph.kind == CALL_GRAPH_FP ? USER_STACKS_BY_FRAME_POINTER
								  : USER_STACKS_BY_TABLES,
		.kernel_stacks = has_stacks && !options->user_callchains && !options->all_user,
		.with_cgroups = recorder->waits.with_cgroups,
		.every_task = target->kind == TARGET_CPUS,
		.inherit = !options->target.no_inherit,
		.by_cpu = options->target.cpus != NULL,
		.by_uid = target->kind == TARGET_CPUS && target->has_user,
		.uid = target->user,
		.ignored_pid = (uint32_t)getpid(),
		.by_cgroup = target->cgroups.count != 0};

	constants.cgroup_on_v1 =
		(constants.by_cgroup || constants.with_cgroups) && cgroups_are_v1();
	if (constants.user_stacks == USER_STACKS_BY_FRAME_POINTER)
		constants.pointer_frames =
			MIN(call_graph.size ?: USUAL_POINTER_FRAMES, HELD_FRAMES);
	return constants;
}

static struct sift_error *load(struct news_source *source, struct recorder *recorder)
{
	const struct target *target = &recorder->target;
	const bool is_command = target->kind == TARGET_COMMAND;
	scoped(memory) u32_vec tids = {};
	scoped(memory) u64_vec cgroup_ids = {};
	struct kernel_waits_options options = {
		choose_constants(recorder),
		.unwound_frames = call_graph_frames(recorder->waits.call_graph.size),
		.cpus = &target->cpus,
		.tids = &tids,
		.cgroup_ids = &cgroup_ids,
		.role = is_command ? MEMBER_FROM_EXEC : MEMBER_FOLLOWED,
		.takes_file = call_takes_file,
		.hear = hear,
		.context = source};
	int program_fd;

	if (is_command)
		vec_push(&tids, (uint32_t)target->workload.pid);
	else if (target->kind == TARGET_TASKS && target->has_user)
		target_threads(target, &tids);
	else
		vec_append(&tids, &target->tids);
	vec_each(cgroup, &target->cgroups)
		vec_push(&cgroup_ids, cgroup->id);
	if (options.constants.user_stacks == USER_STACKS_BY_TABLES)
		TRY(kernel_unwinder_load(&recorder->unwinding.unwinder, 0, &program_fd));
	options.unwinder = recorder->unwinding.unwinder;
	/* Without these, the task that an interrupt met would pass for the waker. */
	source->interrupts_start = kernel_symbol_address("__irqentry_text_start");
	source->interrupts_end = kernel_symbol_address("__irqentry_text_end");
	options.constants.wakers = source->interrupts_start < source->interrupts_end;
	source->pointer_frames = options.constants.pointer_frames;
	source->has_kernel_stacks = options.constants.kernel_stacks;
	source->is.buffer_bytes = options.constants.ring_bytes;
	TRY(kernel_waits_open(&source->kernel, &options));
	if (options.constants.wakers)
		event_specs_add_made(&recorder->options->events, MADE_WAKERS);
	else if (!recorder->options->quiet)
		remark(&target->options->remarks,
		       "wakers are left out, as the kernel's addresses are hidden. Run as root");
	return NULL;
}

struct sift_error *news_source_new(struct recorder *recorder, struct wait_source **result)
{
	static const struct wait_source_kind kind = {open_source, start, gather,
						     tell,	  stop,	 free_source};
	struct news_source *source = xnew(struct news_source);

	source->is =
		(struct wait_source){&kind, recorder, .sees_wakeups = true, .sees_kernel = true};
	source->told_ns = clock_ns(recorder->options->clock);

	scoped(error) struct sift_error *error = load(source, recorder);

	if (!error) {
		source->is.fd = kernel_waits_fd(source->kernel);
		*result = &source->is;
		return NULL;
	}
	free_source(&source->is);
	return error->errnum == EPERM ? error_make(SIFT_ERROR_FAILURE, 0,
						   "that takes root, or CAP_BPF and CAP_PERFMON")
				      : take(error);
}
