/*
 * Follows each thread of the target through its phases, and accounts for all its time:
 *
 *     running -> blocked -> runnable -> running        running -> runnable -> running
 *
 * The stack of user space can be read only as the thread leaves its CPU. The kernel's stays as it
 * is, and is read at the end of the wait. A visit *cuts* the phases that are under way.
 *
 * Some kernels don't report every switch. The task's own counts show that, and the time around
 * such a switch is unexplained.
 *
 * No visit finds a thread that has been reaped, and its last switch may be unreported or come too
 * late. So a thread tells its times as it begins to exit, and again after each wait from then on.
 */
#include "bpf/waits.bpf.h"

LICENSE;

#define TASK_UNINTERRUPTIBLE 2
#define TASK_TRACED 8
#define TASK_DEAD 0x80
#define TASK_WAKING 0x200
#define TASK_NOLOAD 0x400
#define PF_EXITING 4
/* A visit leaves the rest of the tasks to the next, once so much of the ring is in use. */
#define VISITING_PART 2

struct cred {
	struct {
		__u32 val;
	} RELOCATED uid;
} RELOCATED;

struct sched_info {
	__u64 last_queued;
} RELOCATED;

struct restart_block {
	void *fn;
} RELOCATED;

/* NOLINTBEGIN(bugprone-reserved-identifier): libbpf's and the kernel's spelling */
struct task_struct___scheduled {
	unsigned int __state;
	int on_cpu;
	unsigned int in_iowait : 1, frozen : 1;
	unsigned long nvcsw, nivcsw;
	struct sched_info sched_info;
	const struct cred *real_cred;
	struct restart_block restart_block;
	struct {
		__u32 cpu;
	} RELOCATED thread_info;
} RELOCATED;

#define scheduled(task) ((const struct task_struct___scheduled *)(task))
#define state_of(task) (scheduled(task)->__state)
/* NOLINTEND(bugprone-reserved-identifier) */
/* libbpf's macro leaves its value unset for a size that no field has. */
/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign) */
#define flag_of(task, flag)                                                                        \
	(bpf_core_field_exists(scheduled(task)->flag) &&                                           \
	 BPF_CORE_READ_BITFIELD(scheduled(task), flag))
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

MAP(cpus, ARRAY, __u32, __u32, 1, 0); /* 1: it is chosen */
WANTED_MAP(wanted);
CGROUPS_MAP(cgroups);
/* Never made in the scheduler's hooks, where the kernel can't safely allocate. */
TASK_STORAGE(members, struct member);

INLINED struct letter *own_letter(void)
{
	return array_at(letters, bpf_get_smp_processor_id() + 1);
}

INLINED __u64 switches_of(const struct task_struct *task)
{
	return scheduled(task)->nvcsw + scheduled(task)->nivcsw;
}

/* A hook that finds the member held passes it by, which is then a switch that was not reported. */
INLINED int hold(struct member *member)
{
	return member && member->role == MEMBER_FOLLOWED &&
	       !__sync_lock_test_and_set(&member->is_held, 1);
}

INLINED void let_go(struct member *member)
{
	__sync_lock_test_and_set(&member->is_held, 0);
}

INLINED void learn_ids(struct member *member, const struct task_struct *task)
{
	member->tid = task_id_in(task, constants.pid_namespace);
	member->pid = task_id_in(BPF_CORE_READ(task, group_leader), constants.pid_namespace);
	member->identity = mixed(mixed(task->pid, task->start_time), task->self_exec_id);
}

INLINED int is_chosen(const struct member *member, const struct task_struct *task)
{
	const __u32 *cpu = constants.by_cpu ? array_at(cpus, member->cpu) : NULL;

	return member->tid && (!constants.by_cpu || (cpu && *cpu)) &&
	       (!constants.by_uid || (scheduled(task)->real_cred->uid.val == constants.uid &&
				      member->pid != constants.ignored_pid)) &&
	       (!constants.by_cgroup || task_is_in(&cgroups, task, (int)constants.cgroup_on_v1));
}

/* A wait counts if the thread was the target's when it began. */
INLINED void enter(struct member *member, const struct task_struct *task, __u32 phase, __u64 now)
{
	member->phase = phase;
	member->began_ns = member->since_ns = now;
	member->switches = switches_of(task);
	member->runtime_ns = task->se.sum_exec_runtime;
	member->is_chosen = is_chosen(member, task);
	if (constants.with_cgroups)
		member->cgroup = cgroup_id(task_cgroup(task, (int)constants.cgroup_on_v1));
}

/* A thread's time counts from when it is first seen in an epoch. */
INLINED void first_see(struct member *member, const struct task_struct *task, __u32 epoch,
		       __u32 phase, __u64 now)
{
	member->epoch = epoch;
	member->told_ns = now;
	member->woken_ns = 0;
	member->circumstances = (struct circumstances){};
	__builtin_memset(member->spent_ns, 0, sizeof(member->spent_ns));
	clear_stack(&member->stack);
	enter(member, task, phase, now);
}

/* It is do_restart_poll, or one of several for sleeps. A futex sets do_no_restart_syscall as it
 * goes on. */
__attribute__((noinline)) int resumed_by(__u64 function)
{
	char name[8] = {};

	bpf_snprintf(name, sizeof(name), (const char *)constants.name_format, &function,
		     sizeof(function));
	if (*name != 'd')
		return RESUMES_SLEEP;
	return name[sizeof("do_") - 1] == 'r' ? RESUMES_POLL : RESUMES_LOCK;
}

INLINED void note_circumstances(struct member *member, struct task_struct *task,
				const struct waits_state *shared)
{
	const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(task);
	const __u32 task_state = state_of(task);
	const int number = NUMBER(registers);
	/* The parent of a vfork() calls itself frozen too. */
	const int is_frozen = flag_of(task, frozen) && !(task_state & TASK_UNINTERRUPTIBLE);
	__u64 call = (__u32)number;
	struct circumstances now = {
		.call = call,
		.flags = (number < 0 ? IN_NO_CALL : 0) | (IS_COMPAT(task) ? IN_32_BIT_CALL : 0) |
			 (flag_of(task, in_iowait) ? IN_IO_WAIT : 0) |
			 (task->flags & PF_KTHREAD ? IN_KERNEL_THREAD : 0) |
			 (task_state & (TASK_STOPPED | TASK_TRACED) || is_frozen ? IN_STOP : 0) |
			 (task_state & TASK_NOLOAD ? IN_IDLENESS : 0)};

	if (is_at_most(&call, NUMBERED_CALLS - 1) && shared->takes_file[call]) {
		const __u64 arguments[] = ARGUMENTS(registers);
		const struct file *file = file_of(task, arguments[0]);

		now.file_type = BPF_CORE_READ(file, f_inode, i_mode) >> FILE_TYPE_SHIFT;
	}
	if (now.call == constants.restart_call)
		now.resumes = resumed_by((__u64)BPF_CORE_READ(scheduled(task), restart_block.fn));
	member->circumstances = now;
}

INLINED void spend(struct member *member, __u64 end_ns)
{
	if (member->is_chosen)
		member->spent_ns[member->phase % PHASES] += end_ns - member->since_ns;
	member->since_ns = end_ns;
}

/* Only the kernel's own sum of the time that it ran is known of such a stretch. */
INLINED void lose_track(struct member *member, const struct task_struct *task,
			struct letter *letter, __u64 now)
{
	const __u64 length_ns = now - member->since_ns;
	__u64 ran_ns = task->se.sum_exec_runtime - member->runtime_ns;

	if (ran_ns > length_ns)
		ran_ns = length_ns;
	if (member->is_chosen) {
		member->spent_ns[PHASE_RUNNING] += ran_ns;
		send_unexplained(member, letter, now, length_ns - ran_ns);
	}
	member->since_ns = now;
}

/* When the block ended: `now` if it hasn't, and 0 if nothing tells. */
INLINED __u64 time_of_wakeup(const struct member *member, const struct task_struct *task, __u64 now)
{
	const __u64 woken_ns = member->woken_ns;

	if (state_of(task) & ~TASK_WAKING)
		return now;
	if (woken_ns >= member->since_ns)
		return woken_ns < now ? woken_ns : now;
	if (bpf_core_field_exists(scheduled(task)->sched_info.last_queued) &&
	    bpf_core_field_exists(task->se.cfs_rq) && scheduled(task)->sched_info.last_queued) {
		const __u64 queued_ns = BPF_CORE_READ(task, se.cfs_rq, rq, clock) -
					scheduled(task)->sched_info.last_queued;

		return queued_ns < now - member->since_ns ? now - queued_ns : member->since_ns;
	}
	/* A wakeup can overtake the switch. */
	return woken_ns ? member->since_ns : 0;
}

/* Ends the present phase of a wait. `key` is that of its tally; 0: it can have none. */
INLINED void tell_phase(struct member *member, struct letter *letter, __u64 end_ns, __u64 key,
			__u32 flags)
{
	if (member->is_chosen && end_ns > member->since_ns) {
		if (key && member->began_ns == member->since_ns &&
		    end_ns - member->since_ns < constants.threshold_ns)
			add_to_tally(member, letter, end_ns, key);
		else
			send_wait(member, letter, end_ns, flags);
	}
	spend(member, end_ns);
}

INLINED __u64 key_of(const struct member *member, const struct letter *letter)
{
	__u64 key = mixed(member->identity + *(const __u32 *)&member->circumstances,
			  member->stack.hash + member->cgroup + member->cpu);

	hash_frames((const struct frames *)letter->words, letter->news.kernel_frames, &key);
	return key;
}

/* Up to now. `flags` has NEWS_GOES_ON in a visit. */
INLINED void tell_wait(struct member *member, struct task_struct *task, struct letter *letter,
		       __u64 now, __u32 flags)
{
	letter->news.kernel_frames = 0;
	if (constants.kernel_stacks && member->is_chosen)
		take_kernel_stack(letter, task);

	const __u64 key = flags || member->stack.is_unique ? 0 : key_of(member, letter);

	if (member->phase == PHASE_BLOCKED) {
		const __u64 woken_ns = time_of_wakeup(member, task, now);

		if (woken_ns == now && flags) {
			tell_phase(member, letter, now, key, flags);
			return;
		}
		if (woken_ns)
			tell_phase(member, letter, woken_ns, key, 0);
		else
			lose_track(member, task, letter, now);
		member->phase = PHASE_RUNNABLE;
		member->began_ns = member->since_ns;
	}
	tell_phase(member, letter, now, key, flags);
}

INLINED void switch_out(__u64 *arguments, struct member *member, struct task_struct *task,
			const struct waits_state *shared, struct letter *letter, __u64 now)
{
	/* The first argument says whether it was preempted. */
	const __u32 task_state = (__u8)*arguments ? 0 : state_of(task);

	member->cpu = bpf_get_smp_processor_id();
	if (member->epoch != shared->epoch)
		first_see(member, task, shared->epoch, PHASE_RUNNING, now);
	else if (member->phase == PHASE_RUNNING && switches_of(task) == member->switches + 1)
		spend(member, now);
	else
		lose_track(member, task, letter, now);
	if (task_state & TASK_DEAD) {
		send_times(member, &letter->news, NEWS_IS_LAST);
		member->role = MEMBER_NOT;
		return;
	}
	enter(member, task, task_state ? PHASE_BLOCKED : PHASE_RUNNABLE, now);
	if (!member->is_chosen)
		return;
	member->circumstances = (struct circumstances){};
	if (task_state)
		note_circumstances(member, task, shared);

	struct user_walk *walk = take_user_stack(arguments, task, &member->stack);

	if (walk)
		send_stack_ahead(member, task, walk);
}

INLINED void switch_in(struct member *member, struct task_struct *task,
		       const struct waits_state *shared, struct letter *letter, __u64 now)
{
	if (member->epoch != shared->epoch)
		first_see(member, task, shared->epoch, PHASE_RUNNING, now);
	else if (member->phase != PHASE_RUNNING && switches_of(task) == member->switches)
		tell_wait(member, task, letter, now, 0);
	else
		lose_track(member, task, letter, now);
	member->woken_ns = 0;
	member->cpu = bpf_get_smp_processor_id();
	enter(member, task, PHASE_RUNNING, now);
	if (task->flags & PF_EXITING)
		send_times(member, &letter->news, 0);
}

/* The compiler would make `one || other` an OR of two pointers, which older verifiers refuse. */
INLINED int is_either(const struct member *one, const struct member *other)
{
	if (one)
		return 1;
	asm volatile("" : "+r"(other));
	return other != NULL;
}

SEC("tp_btf/sched_switch")
int sift_switch(__u64 *arguments)
{
	struct task_struct *previous = (struct task_struct *)arguments[1],
			   *next = (struct task_struct *)arguments[2];
	const struct waits_state *shared = array_at(state, 0);

	if (!shared || !shared->epoch)
		return 0;

	struct member *leaving = find(members, previous), *arriving = find(members, next);
	struct letter *letter = is_either(leaving, arriving) ? own_letter() : NULL;

	if (!letter)
		return 0;

	const int holds_leaving = hold(leaving), holds_arriving = hold(arriving);
	const __u64 now = bpf_ktime_get_ns();

	if (holds_leaving) {
		switch_out(arguments, leaving, previous, shared, letter, now);
		let_go(leaving);
	}
	if (holds_arriving) {
		switch_in(arriving, next, shared, letter, now);
		let_go(arriving);
	}
	return 0;
}

/* The recording has the maps of the target's processes, and of no others. */
INLINED void send_waker(void *context, const struct member *woken,
			const struct task_struct *sleeper, struct letter *letter, __u64 now)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const int is_outsider = !find(members, task) && task->tgid != sleeper->tgid;

	clear_stack(&letter->waker);
	if (!is_outsider)
		take_user_stack(context, task, &letter->waker);
	take_kernel_stack(letter, task);
	address(&letter->news, woken, NEWS_WAKER, now);
	letter->news.flags = is_outsider ? NEWS_OF_OUTSIDER : 0;
	letter->news.other = woken->tid;
	letter->news.cpu = bpf_get_smp_processor_id();
	letter->news.tid = task_id_in(task, constants.pid_namespace);
	letter->news.pid = task_id_in(BPF_CORE_READ(task, group_leader), constants.pid_namespace);
	if (constants.with_cgroups)
		letter->news.cgroup = cgroup_id(task_cgroup(task, (int)constants.cgroup_on_v1));
	bpf_get_current_comm(letter->news.comm, sizeof(letter->news.comm));

	struct waits_state *shared = array_at(state, 0);

	if (!send_with_stack(letter, &letter->waker) && shared)
		__sync_fetch_and_add(&shared->lost_wakers, 1);
}

INLINED int is_long_block(const struct member *member, __u64 now)
{
	return member->phase == PHASE_BLOCKED && member->is_chosen && now > member->since_ns &&
	       now - member->began_ns >= constants.threshold_ns;
}

/* Only here is the waker's stack at hand, and it is known by now whether the block was long. */
SEC("tp_btf/sched_waking")
int sift_waking(__u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	const struct waits_state *shared = array_at(state, 0);
	struct member *member = shared && shared->epoch ? find(members, task) : NULL;

	if (!member)
		return 0;

	const __u64 now = member->woken_ns = bpf_ktime_get_ns();
	struct letter *letter = own_letter();

	if (!letter || !is_long_block(member, now) || !hold(member))
		return 0;
	if (member->epoch == shared->epoch && is_long_block(member, now) &&
	    switches_of(task) == member->switches && !flag_of(task, on_cpu)) {
		if (constants.wakers)
			send_waker(arguments, member, task, letter, now);
		letter->news.kernel_frames = 0;
		if (constants.kernel_stacks)
			take_kernel_stack(letter, task);
		tell_phase(member, letter, now, 0, 0);
		member->phase = PHASE_RUNNABLE;
		member->began_ns = now;
	}
	let_go(member);
	return 0;
}

INLINED struct member *enrol(struct task_struct *task)
{
	struct member *member = create(members, task);
	struct waits_state *shared = array_at(state, 0);

	if (shared)
		__sync_fetch_and_add(member ? &shared->changed : &shared->missed_tasks, 1);
	if (member)
		learn_ids(member, task);
	return member;
}

SEC("tp_btf/sched_process_fork")
int sift_birth(__u64 *arguments)
{
	struct task_struct *child = (struct task_struct *)arguments[1];
	const struct member *parent = find(members, (struct task_struct *)arguments[0]);
	const struct waits_state *shared = array_at(state, 0);

	if (!shared || !(constants.every_task ||
			 (constants.inherit && parent && parent->role == MEMBER_FOLLOWED)))
		return 0;

	struct member *member = enrol(child);

	if (!member)
		return 0;
	member->cpu = bpf_get_smp_processor_id();
	first_see(member, child, shared->epoch, PHASE_RUNNABLE, bpf_ktime_get_ns());
	member->role = MEMBER_FOLLOWED;
	return 0;
}

/* Of the current task. The letters are for hooks that can't be interrupted. */
INLINED void tell_own_times(struct member *member, const struct task_struct *task, __u32 flags)
{
	struct wait_news news = {};

	if (member->phase == PHASE_RUNNING && switches_of(task) == member->switches) {
		spend(member, bpf_ktime_get_ns());
		member->runtime_ns = task->se.sum_exec_runtime;
	}
	send_times(member, &news, flags);
}

SEC("tp_btf/sched_process_exit")
int sift_death(__u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	const struct waits_state *shared = array_at(state, 0);
	struct member *member = shared && shared->epoch ? find(members, task) : NULL;

	if (member && member->epoch == shared->epoch && hold(member)) {
		tell_own_times(member, task, 0);
		let_go(member);
	}
	return 0;
}

SEC("tp_btf/sched_process_exec")
int sift_new_program(__u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	const struct waits_state *shared = array_at(state, 0);
	struct member *member = find(members, task);

	if (!member || !shared)
		return 0;
	/* A thread that execs takes its leader's id. */
	if (member->tid != member->pid && member->epoch == shared->epoch && hold(member)) {
		tell_own_times(member, task, NEWS_IS_LAST);
		member->hash_ahead = 0;
		learn_ids(member, task);
		let_go(member);
	}
	learn_ids(member, task);
	if (member->role != MEMBER_FROM_EXEC)
		return 0;
	member->cpu = bpf_get_smp_processor_id();
	first_see(member, task, shared->epoch, PHASE_RUNNING, bpf_ktime_get_ns());
	member->role = MEMBER_FOLLOWED;
	return 0;
}

SEC("iter/task")
int sift_enrol(const struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task || task->flags & PF_EXITING || find(members, task))
		return 0;

	const __u32 *role = task_lookup(&wanted, task, constants.pid_namespace);
	struct member *member = role || constants.every_task ? enrol(task) : NULL;

	if (member)
		member->role = role ? *role : MEMBER_FOLLOWED;
	return 0;
}

INLINED void find_under_way(struct member *member, struct task_struct *task,
			    const struct waits_state *shared, struct letter *letter, __u64 now)
{
	const __u32 phase = flag_of(task, on_cpu)	    ? PHASE_RUNNING
			    : state_of(task) & ~TASK_WAKING ? PHASE_BLOCKED
							    : PHASE_RUNNABLE;

	if (bpf_core_field_exists(scheduled(task)->thread_info.cpu))
		member->cpu = scheduled(task)->thread_info.cpu;
	first_see(member, task, shared->epoch, phase, now);
	if (phase == PHASE_RUNNING || !member->is_chosen)
		return;
	/* It did begin earlier, and this is enough to say so. */
	member->began_ns--;
	note_circumstances(member, task, shared);
	send_registers_ahead(member, task, letter);
}

/* False if the task is in the middle of a switch. */
INLINED int cut(struct member *member, struct task_struct *task, struct letter *letter, __u64 now)
{
	const int is_on_cpu = flag_of(task, on_cpu);

	if (switches_of(task) == member->switches &&
	    is_on_cpu == (member->phase == PHASE_RUNNING)) {
		if (is_on_cpu)
			spend(member, now);
		else
			tell_wait(member, task, letter, now, NEWS_GOES_ON);
		member->runtime_ns = task->se.sum_exec_runtime;
	} else if (is_on_cpu && member->phase != PHASE_RUNNING &&
		   task->se.sum_exec_runtime != member->runtime_ns) {
		lose_track(member, task, letter, now);
		enter(member, task, PHASE_RUNNING, now);
	} else if (!is_on_cpu && switches_of(task) != member->switches) {
		lose_track(member, task, letter, now);
		member->runtime_ns = task->se.sum_exec_runtime;
	} else {
		return 0;
	}
	if (member->is_chosen || member->spent_ns[PHASE_RUNNING] ||
	    member->spent_ns[PHASE_BLOCKED] || member->spent_ns[PHASE_RUNNABLE])
		send_times(member, &letter->news, 0);
	return 1;
}

SEC("iter/task")
int sift_visit(const struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct waits_state *shared = array_at(state, 0);
	struct letter *letter = array_at(letters, 0);
	struct member *member = task ? find(members, task) : NULL;

	if (!shared || !letter || !member || member->role != MEMBER_FOLLOWED ||
	    member->cut == shared->cut || state_of(task) & TASK_DEAD)
		return 0;
	if (ring_is_beyond(VISITING_PART) || !hold(member)) {
		shared->changed = 1;
		return 0;
	}

	const __u64 now = bpf_ktime_get_ns();
	int is_done = 1;

	if (member->epoch != shared->epoch)
		find_under_way(member, task, shared, letter, now);
	else
		is_done = cut(member, task, letter, now);
	if (is_done)
		member->cut = shared->cut;
	else
		shared->changed = 1;
	let_go(member);
	return 0;
}
