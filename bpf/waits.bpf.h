/* A followed thread's state, and the ways in which the programs of waits.bpf.c tell of it. */
#pragma once

#include "bpf/task.bpf.h"
#include "bpf/waits_shared.h"
#include "bpf/walk.bpf.h"

/* Of the ring: the recorder is woken beyond the first, and no dump is sent beyond the second. */
#define WAKING_PART 8
#define DUMPING_PART 4

struct held_stack {
	__u64 hash;
	__u32 count, end; /* an enum message_kind */
	__u32 went_ahead;
	__u32 is_unique; /* a dump, which no other wait can share */
	__u64 frames[HELD_FRAMES];
};

struct member {
	__u32 role;
	__u32 is_held; /* by a program that is changing what follows */
	__u32 epoch, cut;
	__u32 pid, tid, cpu;
	__u32 phase, is_chosen;
	struct circumstances circumstances;
	__u64 identity; /* of the thread and its program */
	__u64 cgroup;
	__u64 began_ns;		    /* the phase; 0: before it was seen */
	__u64 since_ns;		    /* all before is in `spent_ns` */
	__u64 woken_ns;		    /* since it last got a CPU; 0: not */
	__u64 switches, runtime_ns; /* the kernel's counts, as of since_ns */
	__u64 told_ns, spent_ns[PHASES];
	__u64 hash_ahead; /* of the stack that the recorder has */
	struct held_stack stack;
};

struct letter {
	struct wait_news news;
	__u64 words[KERNEL_FRAMES + HELD_FRAMES];
	struct held_stack waker;
};

const volatile struct waits_constants constants = {};

SHARED_ARRAY(state, struct waits_state);
SHARED_ARRAY(tallies, struct wait_tally);
/* The first is for visits. The others are one for each CPU, whose hooks can't be interrupted. */
MAP(letters, ARRAY, __u32, struct letter, 1, 0);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

INLINED int ring_is_beyond(__u64 part)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > constants.ring_bytes / part;
}

INLINED int send(struct wait_news *news, __u64 size)
{
	news->size = size;
	return !bpf_ringbuf_output(&ring, news, size,
				   ring_is_beyond(WAKING_PART) ? BPF_RB_FORCE_WAKEUP
							       : BPF_RB_NO_WAKEUP);
}

INLINED void address(struct wait_news *news, const struct member *member, __u8 kind, __u64 time)
{
	news->kind = kind;
	news->flags = 0;
	news->circumstances = member->circumstances;
	news->pid = member->pid;
	news->tid = member->tid;
	news->cpu = member->cpu;
	news->cgroup = member->cgroup;
	news->time = time;
}

/* The functions that aren't inlined are global, so that the verifier checks each once. */

struct frames {
	__u64 words[HELD_FRAMES];
};

__attribute__((noinline)) int hash_frames(const struct frames *frames, __u32 count, __u64 *hash)
{
	if (!frames || !hash)
		return 0;

	__u64 sum = *hash;

	for (__u32 i = 0; i < HELD_FRAMES && i < count; i++)
		sum = mixed(sum, frames->words[i]);
	*hash = sum;
	return 0;
}

/* The letter has the kernel's frames already. */
__attribute__((noinline)) int send_with_stack(struct letter *letter, const struct held_stack *stack)
{
	if (!letter || !stack)
		return 0;

	__u64 kernel = letter->news.kernel_frames, user = stack->count;

	if (!is_at_most(&kernel, KERNEL_FRAMES) || !is_at_most(&user, HELD_FRAMES))
		return 0;
	bpf_probe_read_kernel(letter->words + kernel, user * sizeof(__u64), stack->frames);
	letter->news.user_frames = user;
	letter->news.user_end = stack->end;
	letter->news.flags |= stack->went_ahead ? NEWS_STACK_WENT_AHEAD : 0;
	return send(&letter->news, sizeof(letter->news) + (kernel + user) * sizeof(__u64));
}

/* Of a task that is off its CPU, this leaves out the scheduler's frames, and has none of ours. */
INLINED void take_kernel_stack(struct letter *letter, struct task_struct *task)
{
	const long size = bpf_get_task_stack(task, letter->words, KERNEL_FRAMES * sizeof(__u64), 0);

	letter->news.kernel_frames = size > 0 ? size / sizeof(__u64) : 0;
}

INLINED void clear_stack(struct held_stack *stack)
{
	stack->hash = stack->count = stack->went_ahead = stack->is_unique = 0;
	stack->end = MESSAGE_NO_STACK;
}

INLINED void hold_frames(struct held_stack *stack, struct user_walk *walk)
{
	if (walk->message.kind == MESSAGE_DUMP && !walk->message.count)
		add_word(walk, walk->pc);

	const int is_too_deep = walk->message.count > HELD_FRAMES;

	stack->end = is_too_deep ? MESSAGE_TOO_DEEP : walk->message.kind;
	stack->count = is_too_deep ? HELD_FRAMES : walk->message.count;

	__u64 size = stack->count * sizeof(__u64);

	if (is_at_most(&size, sizeof(stack->frames)))
		bpf_probe_read_kernel(stack->frames, size, walk->words);
}

/* Of the current task. Returns the walk, if that has more to tell than can be held. */
INLINED struct user_walk *take_user_stack(void *context, struct task_struct *task,
					  struct held_stack *stack)
{
	struct user_walk *walk = NULL;

	clear_stack(stack);
	if (constants.user_stacks == USER_STACKS_BY_FRAME_POINTER && !(task->flags & PF_KTHREAD)) {
		const long size =
			bpf_get_stack(context, stack->frames,
				      constants.pointer_frames * sizeof(__u64), BPF_F_USER_STACK);

		stack->count = size > 0 ? size / sizeof(__u64) : 0;
	}
	if (constants.user_stacks == USER_STACKS_BY_TABLES && (walk = walk_stack(task)))
		hold_frames(stack, walk);
	hash_frames((const struct frames *)stack->frames, stack->count, &stack->hash);
	return walk && (walk->message.kind == MESSAGE_DUMP || walk->message.count > HELD_FRAMES)
		       ? walk
		       : NULL;
}

static long hash_word(__u32 index, __u64 *hash)
{
	const struct user_walk *walk = own_walk();
	__u64 at = index;

	if (walk && is_at_most(&at, MESSAGE_WORDS - 1))
		*hash = mixed(*hash, walk->words[at]);
	return 0;
}

/* Where the ring has no room for that, the frames that are held must do. */
INLINED void send_stack_ahead(struct member *member, struct task_struct *task,
			      struct user_walk *walk)
{
	const int is_dump = walk->message.kind == MESSAGE_DUMP;
	struct wait_news *news = (struct wait_news *)walk->envelope;
	__u64 hash = 0;

	if (is_dump && ring_is_beyond(DUMPING_PART))
		return;
	if (is_dump)
		dump_stack(walk, BPF_CORE_READ(task, mm));
	else
		bpf_loop(walk->message.count, hash_word, &hash, 0);

	__u64 count = walk->message.count;

	address(news, member, NEWS_STACK, member->since_ns);
	if ((is_dump || hash != member->hash_ahead) &&
	    (!is_at_most(&count, MESSAGE_WORDS) ||
	     !send(news, sizeof(*news) + sizeof(walk->registers) + sizeof(walk->message) +
				 count * sizeof(__u64))))
		return;
	member->stack.hash = member->hash_ahead = hash;
	member->stack.count = 0;
	member->stack.went_ahead = 1;
	member->stack.is_unique = is_dump;
}

/* Another task's memory can't be read from here, so the recorder is told where to look. */
INLINED void send_registers_ahead(struct member *member, struct task_struct *task,
				  struct letter *letter)
{
	struct user_registers *registers = (struct user_registers *)letter->words;
	struct stack_message *message = (struct stack_message *)(registers + 1);

	if (!constants.user_stacks || task->flags & PF_KTHREAD ||
	    bpf_probe_read_kernel(registers, sizeof(*registers),
				  (const void *)bpf_task_pt_regs(task)) ||
	    !registers->sp)
		return;
	*message = (struct stack_message){registers->sp, MESSAGE_UNREAD};
	address(&letter->news, member, NEWS_STACK, member->since_ns);
	member->hash_ahead = 0;
	member->stack.went_ahead = member->stack.is_unique =
		send(&letter->news, sizeof(letter->news) + sizeof(*registers) + sizeof(*message));
}

INLINED void count_loss(__u64 length_ns)
{
	struct waits_state *shared = array_at(state, 0);

	if (!shared)
		return;
	__sync_fetch_and_add(&shared->lost, 1);
	__sync_fetch_and_add(&shared->lost_ns, length_ns);
}

/* The thread's present phase, from since_ns on. `flags` may have NEWS_GOES_ON. */
__attribute__((noinline)) int send_wait(const struct member *member, struct letter *letter,
					__u64 end_ns, __u32 flags)
{
	if (!member || !letter)
		return 0;
	address(&letter->news, member, NEWS_WAIT, end_ns);
	letter->news.flags = flags | (member->phase == PHASE_RUNNABLE ? NEWS_IS_RUNNABLE : 0) |
			     (member->began_ns != member->since_ns ? NEWS_BEGAN_EARLIER : 0);
	letter->news.wait.length_ns = end_ns - member->since_ns;
	letter->news.wait.whole_ns = end_ns - member->began_ns;
	if (!send_with_stack(letter, &member->stack))
		count_loss(end_ns - member->since_ns);
	return 0;
}

INLINED int give_tally(const struct member *member, struct letter *letter, struct wait_tally *tally,
		       __u32 index, __u64 key)
{
	const __u64 generation = tally->generation + 1;

	address(&letter->news, member, NEWS_TALLY, member->since_ns);
	letter->news.other = index;
	letter->news.tally.generation = generation;
	letter->news.tally.last_ns = tally->last_ns;
	letter->news.tally.runnable = tally->runnable;
	letter->news.tally.blocked = tally->blocked;
	if (!send_with_stack(letter, &member->stack))
		return 0;
	/* These two are barriers, for the recorder's sake. */
	__sync_lock_test_and_set(&tally->generation, 0);
	tally->key = key;
	tally->runnable = tally->blocked = (struct tally_part){};
	__sync_lock_test_and_set(&tally->generation, generation);
	return 1;
}

/* A key has two places, and takes the one that was used longer ago. Only for the hooks. */
__attribute__((noinline)) int add_to_tally(const struct member *member, struct letter *letter,
					   __u64 end_ns, __u64 key)
{
	const __u32 index = bpf_get_smp_processor_id() * TALLIES_PER_CPU + key % TALLIES_PER_CPU;
	struct wait_tally *first = array_at(tallies, index), *second = array_at(tallies, index ^ 1);

	if (!member || !letter)
		return 0;

	const __u64 length_ns = end_ns - member->since_ns;

	if (!first || !second) {
		count_loss(length_ns);
		return 0;
	}

	const int is_first =
		first->key == key || (second->key != key && first->last_ns <= second->last_ns);
	struct wait_tally *tally = is_first ? first : second;

	if (tally->key != key && !give_tally(member, letter, tally, index ^ !is_first, key)) {
		count_loss(length_ns);
		return 0;
	}

	volatile struct tally_part *part =
		member->phase == PHASE_RUNNABLE ? &tally->runnable : &tally->blocked;

	*(volatile __u64 *)&tally->last_ns = end_ns;
	part->ns += length_ns;
	part->count++;
	return 0;
}

/* What the thread has spent since that was last told. Without room, it stays for the next time. */
__attribute__((noinline)) int send_times(struct member *member, struct wait_news *news, __u32 flags)
{
	if (!member || !news)
		return 0;
	address(news, member, NEWS_TIMES, member->since_ns);
	news->flags = flags;
	news->times.since = member->told_ns;
	__builtin_memcpy(news->times.spent_ns, member->spent_ns, sizeof(member->spent_ns));
	if (!send(news, sizeof(*news)))
		return 0;
	member->told_ns = member->since_ns;
	__builtin_memset(member->spent_ns, 0, sizeof(member->spent_ns));
	return 0;
}

/* Told at once, so that the recording says when it was. */
__attribute__((noinline)) int send_unexplained(struct member *member, struct letter *letter,
					       __u64 end_ns, __u64 length_ns)
{
	if (!member || !letter || !length_ns)
		return 0;
	address(&letter->news, member, NEWS_TIMES, end_ns);
	letter->news.times.since = member->since_ns;
	__builtin_memset(letter->news.times.spent_ns, 0, sizeof(member->spent_ns));
	letter->news.times.spent_ns[PHASE_UNEXPLAINED] = length_ns;
	if (!send(&letter->news, sizeof(letter->news)))
		member->spent_ns[PHASE_UNEXPLAINED] += length_ns;
	return 0;
}
