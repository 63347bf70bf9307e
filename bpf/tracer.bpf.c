/* Follows the target's tasks, sends a record for each of their system calls, and sums the calls up.
 */
#include "bpf/capture.bpf.h"

LICENSE;

#define SIGSYS 31

/*
 * A call that seccomp denies reaches sys_exit without passing sys_enter. But so does a call that
 * was under way when the trace began, and a child's return from fork. Where the task was last seen
 * tells them apart.
 */
enum place {
	PLACE_UNKNOWN,
	PLACE_NEWBORN,
	PLACE_IN_CALL,
	PLACE_BETWEEN_CALLS,
};

struct member {
	__u32 state; /* 0 for one of `every_task` */
	__u32 place;
	__u32 in_call; /* in one that is traced */
	__u32 has_ids, pid, tid;
	__u64 code, start_ns;
};

const volatile struct tracer_constants constants = {};

SHARED_ARRAY(state, struct tracer_state);
SHARED_ARRAY(cpus, struct tracer_cpu);
WANTED_MAP(wanted);
CGROUPS_MAP(cgroups);
MAP(tallies, HASH, struct tally_key, struct call_tally, 1, 0);
TASK_STORAGE(members, struct member);
TASK_STORAGE(calls, struct call);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct seccomp {
	int mode;
} RELOCATED;

struct sigpending {
	struct {
		unsigned long sig[1];
	} RELOCATED signal;
} RELOCATED;

/* NOLINTBEGIN(bugprone-reserved-identifier): libbpf's and the kernel's spelling */
struct task_struct___signals {
	unsigned int __state;
	struct seccomp seccomp;
	struct sigpending pending;
} RELOCATED;
/* NOLINTEND(bugprone-reserved-identifier) */

INLINED const struct rule *rule_of(const struct tracer_state *tracer, __u64 code)
{
	__u64 index = rule_index(code);

	asm volatile("" : "+r"(index));
	return &tracer->rules[index < RULE_COUNT ? index : 0];
}

INLINED void begin_line(struct task_struct *task, const struct pt_regs *registers, __u64 code,
			const struct rule *rule)
{
	struct call *call = create(calls, task);

	if (!call)
		return;
	if (code & CALL_COMPAT) {
		const __u64 arguments[] = COMPAT_ARGUMENTS(registers);

		for (int i = 0; i < CALL_ARGUMENTS; i++)
			call->arguments[i] = (__u32)arguments[i];
	} else {
		const __u64 arguments[] = ARGUMENTS(registers);

		__builtin_memcpy(call->arguments, arguments, sizeof(arguments));
	}
	call->code = code;
	call->used = call->unread = 0;
	for (int i = 0; i < CALL_ARGUMENTS; i++)
		call->unread |= (rule->captures[i] + 255U) >> 8 << i;
	if (call->unread)
		capture_unread(call, rule);
}

/* Sets in_call, if the call is one to trace. `member` may be NULL. */
INLINED void begin_call(struct task_struct *task, struct member *member,
			const struct pt_regs *registers, __u32 number)
{
	struct tracer_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());
	const struct tracer_state *tracer = array_at(state, 0);

	if (!cpu || !tracer || !tracer->running || (constants.by_cpu && !cpu->chosen) ||
	    (constants.by_uid && (__u32)bpf_get_current_uid_gid() != constants.uid) ||
	    (constants.by_cgroup && !task_is_in(&cgroups, task, (int)constants.cgroup_on_v1)))
		return;

	__u64 code = number | (IS_COMPAT(task) ? CALL_COMPAT : 0);
	const struct rule *rule = rule_of(tracer, code);

	if (member && member->state == TASK_FROM_EXEC) {
		if (!rule->is_exec)
			return;
	} else if (!rule->wanted) {
		cpu->filtered++;
		return;
	}
	member = member ?: create(members, task);
	if (!member) {
		cpu->lost_lines += constants.lines;
		cpu->lost_counts += constants.summary;
		return;
	}
	if (constants.lines)
		begin_line(task, registers, code, rule);
	member->code = code;
	member->in_call = 1;
	member->start_ns = bpf_ktime_get_ns();
}

INLINED int is_followed(const struct member *member)
{
	return member ? member->state != TASK_IGNORED : constants.every_task;
}

SEC("tp_btf/sys_enter")
int sift_enter(__u64 *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct member *member = find(members, task);

	if (!is_followed(member))
		return 0;
	if (member) {
		member->in_call = 0;
		member->place = PLACE_IN_CALL;
	}
	begin_call(task, member, (const struct pt_regs *)arguments[0], arguments[1]);
	return 0;
}

INLINED int has_seccomp(const struct task_struct *task)
{
	const struct task_struct___signals *own = (const void *)task;

	return bpf_core_field_exists(own->seccomp.mode) && own->seccomp.mode;
}

/* With SIGSYS, seccomp rolls the registers back, and what is in place of a result is none. */
INLINED int is_trapped(const struct task_struct *task)
{
	const struct task_struct___signals *own = (const void *)task;

	return own->pending.signal.sig[0] >> (SIGSYS - 1) & 1;
}

/* Of `every_task`, those under seccomp are members even before they make a call that is wanted. */
INLINED struct member *member_to_place(struct task_struct *task)
{
	const struct tracer_state *tracer = array_at(state, 0);

	if (constants.every_task && has_seccomp(task) && tracer && tracer->attached)
		return create(members, task);
	return find(members, task);
}

/* At sys_exit. Only on some architectures does a child's return from fork come by here. */
INLINED int skipped_entry(struct member *member, __s64 result)
{
	__u32 place = member->place;

	member->place = PLACE_BETWEEN_CALLS;
	return !member->in_call &&
	       (place == PLACE_BETWEEN_CALLS || (place == PLACE_NEWBORN && result));
}

INLINED void learn_ids(struct member *member, const struct task_struct *task)
{
	if (member->has_ids)
		return;
	member->has_ids = 1;
	member->tid = task_id_in(task, constants.pid_namespace);
	member->pid = task_id_in(BPF_CORE_READ(task, group_leader), constants.pid_namespace);
}

INLINED int is_error(__s64 result)
{
	return (__u64)result >= (__u64)-MAX_ERRNO;
}

INLINED int passes(__u64 duration_ns, __s64 result)
{
	return duration_ns >= constants.min_duration_ns &&
	       (!constants.failures_only || is_error(result));
}

/* The reader looks at each tick, which costs the traced task less than waking it. */
INLINED int send_line(struct call *call, const struct member *member,
		      const struct task_struct *task, __u64 end_ns)
{
	__u64 size = offsetof(struct call, pieces) + call->used;

	call->start_ns = member->start_ns;
	call->end_ns = end_ns;
	call->pid = member->pid;
	call->tid = member->tid;
	BPF_CORE_READ_INTO(&call->comm, task, comm);
	asm volatile("" : "+r"(size));
	return size <= sizeof(*call) && !bpf_ringbuf_output(&ring, call, size, BPF_RB_NO_WAKEUP);
}

INLINED struct call_tally *tally_at(const struct tally_key *key)
{
	struct call_tally *tally = bpf_map_lookup_elem(&tallies, key);

	if (tally)
		return tally;

	struct call_tally fresh = {.min_ns = ~0ULL};
	bpf_map_update_elem(&tallies, key, &fresh, BPF_NOEXIST);
	return bpf_map_lookup_elem(&tallies, key);
}

/* The square of 4.3 seconds in nanoseconds is already too large for 64 bits. */
INLINED void add_square(struct call_tally *tally, __u64 value)
{
	__u64 low = (__u32)value, high = value >> 32, cross = low * high;
	__u64 carry = ((low * low >> 32) + ((cross << 1) & 0xffffffff)) >> 32;
	__u64 square_low = value * value;

	tally->squares_low += square_low;
	tally->squares_high +=
		high * high + (cross >> 31) + carry + (tally->squares_low < square_low);
}

INLINED int count_call(const struct member *member, const struct task_struct *task, __u32 epoch,
		       __u64 now, __s64 result)
{
	struct tally_key key = {
		.code = member->code, .cpu = bpf_get_smp_processor_id(), .epoch = epoch};
	struct call_tally *tally, *by_errno = NULL, *by_bucket = NULL;
	__u64 duration = now - member->start_ns;

	if (constants.grouping == GROUP_BY_THREAD)
		key.group = member->tid;
	else if (constants.grouping == GROUP_BY_CGROUP)
		key.group = cgroup_id(task_cgroup(task, (int)constants.cgroup_on_v1));
	/* A call is in all of its tallies or in none. */
	if (!(tally = tally_at(&key)))
		return 0;
	key.detail = -result;
	if (constants.errnos && is_error(result) && !(by_errno = tally_at(&key)))
		return 0;
	if (constants.histogram) {
		key.detail = DETAIL_BUCKET | bucket_of(duration);
		if (!(by_bucket = tally_at(&key)))
			return 0;
		by_bucket->calls++;
	}
	if (by_errno)
		by_errno->calls++;
	if (constants.grouping == GROUP_BY_THREAD) {
		tally->comm[0] = *(const __u64 *)task->comm;
		tally->comm[1] = *(const __u64 *)(task->comm + sizeof(__u64));
		tally->last_ns = now;
	}
	tally->calls++;
	tally->errors += is_error(result);
	tally->total_ns += duration;
	if (duration < tally->min_ns)
		tally->min_ns = duration;
	if (duration > tally->max_ns)
		tally->max_ns = duration;
	add_square(tally, duration);
	return 1;
}

SEC("tp_btf/sys_exit")
int sift_exit(__u64 *arguments)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct pt_regs *registers = (const struct pt_regs *)arguments[0];
	struct member *member = member_to_place(task);
	__s64 result = (__s64)arguments[1];

	if (!member || !is_followed(member))
		return 0;

	int denied = skipped_entry(member, result) && has_seccomp(task) && NUMBER(registers) >= 0;

	if (denied)
		begin_call(task, member, registers, NUMBER(registers));
	if (!member->in_call)
		return 0;

	__u64 now = denied ? member->start_ns : bpf_ktime_get_ns();
	int trapped = denied && is_trapped(task);
	struct tracer_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());
	const struct tracer_state *tracer = array_at(state, 0);

	if (trapped)
		result = 0;
	if (!cpu || !tracer || !tracer->running)
		return 0;
	member->in_call = 0;
	/* An exec that failed was our own search of PATH. */
	if (member->state == TASK_FROM_EXEC)
		return 0;

	const struct rule *rule = rule_of(tracer, member->code);
	int passed = rule->wanted && passes(now - member->start_ns, result);

	learn_ids(member, task);
	if (!passed)
		cpu->filtered++;
	if (constants.summary && (constants.lines ? rule->wanted : passed) &&
	    !count_call(member, task, tracer->epoch, now, result))
		cpu->lost_counts++;
	if (!constants.lines || !passed)
		return 0;

	struct call *call = find(calls, task);

	if (call) {
		call->result = result;
		call->returned = !trapped;
		call->denied = denied;
		if (call->unread && !(rule->is_exec && !result))
			capture_unread(call, rule);
	}
	if (!call || !send_line(call, member, task, now))
		cpu->lost_lines++;
	return 0;
}

/* For a call that its task, or the trace, ends in. */
INLINED void send_unfinished(struct task_struct *task)
{
	struct tracer_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());
	struct member *member = find(members, task);
	struct call *call = find(calls, task);
	__u64 now = bpf_ktime_get_ns();

	if (!cpu || !member || !call || member->state == TASK_FROM_EXEC ||
	    !__sync_lock_test_and_set(&member->in_call, 0))
		return;
	learn_ids(member, task);
	call->returned = call->denied = 0;
	if (!passes(now - member->start_ns, 0))
		__sync_fetch_and_add(&cpu->filtered, 1);
	else if (!send_line(call, member, task, now))
		__sync_fetch_and_add(&cpu->lost_lines, 1);
}

SEC("tp_btf/sched_process_exit")
int sift_task_end(__u64 *arguments)
{
	send_unfinished((struct task_struct *)arguments[0]);
	return 0;
}

SEC("iter/task")
int sift_trace_end(const struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task)
		send_unfinished(task);
	return 0;
}

INLINED void enrol(struct task_struct *task, __u32 task_state)
{
	struct member *member = create(members, task);
	struct tracer_state *tracer = array_at(state, 0);

	if (member)
		member->state = task_state;
	if (tracer)
		__sync_fetch_and_add(member ? &tracer->changed : &tracer->missed_tasks, 1);
}

SEC("tp_btf/sched_process_fork")
int sift_fork(__u64 *arguments)
{
	struct task_struct *parent = (struct task_struct *)arguments[0],
			   *child = (struct task_struct *)arguments[1];
	const struct member *member = find(members, parent);

	if (member &&
	    (member->state == TASK_IGNORED ? child->tgid == parent->tgid
					   : member->state == TASK_TRACED && constants.inherit))
		enrol(child, member->state);

	struct member *newborn = member_to_place(child);

	if (newborn)
		newborn->place = PLACE_NEWBORN;
	return 0;
}

SEC("tp_btf/sched_process_exec")
int sift_exec(__u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	const struct tracer_state *tracer = array_at(state, 0);
	struct member *member = find(members, task);

	if (!member || !tracer)
		return 0;
	/* A thread that execs takes its leader's id. */
	member->has_ids = 0;
	if (member->state == TASK_FROM_EXEC)
		member->state = TASK_TRACED;

	struct call *call = constants.lines && member->in_call ? find(calls, task) : NULL;

	if (call && call->unread)
		capture_after_exec(call, rule_of(tracer, member->code), task,
				   (const struct linux_binprm *)arguments[2]);
	return 0;
}

/* A task that is stopped, or was interrupted in its own code, has no call to return from. */
INLINED void find_place(struct task_struct *task)
{
	const struct task_struct___signals *own = (const void *)task;
	const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(task);
	struct member *member = member_to_place(task);

	if (member && (own->__state & TASK_STOPPED || NUMBER(registers) < 0))
		__sync_val_compare_and_swap(&member->place, PLACE_UNKNOWN, PLACE_BETWEEN_CALLS);
}

SEC("iter/task")
int sift_mark(const struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task)
		return 0;

	const struct member *member = find(members, task);
	const __u32 *task_state = task_lookup(&wanted, task, constants.pid_namespace);

	if (task_state && !(member && member->state))
		enrol(task, *task_state);
	find_place(task);
	return 0;
}
