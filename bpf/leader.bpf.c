/* Credits one counter for each CPU to any number of followers. See leader_shared.h. */
#include "bpf/counter.bpf.h"
#include "bpf/leader_shared.h"

LICENSE;

struct membership {
	__u64 counted, from_exec; /* masks of slots */
};

struct event_array events SEC(".maps");
SHARED_ARRAY(state, struct leader_state);
SHARED_ARRAY(cpus, struct leader_cpu);
WANTED_MAP(wanted);
TASK_STORAGE(members, struct membership);

/* Without a branch, so that the verifier has one path through a loop over the bits. */
INLINED __u32 lowest_slot(__u64 mask)
{
	__u64 below = (mask - 1) & ~mask;

	below -= below >> 1 & 0x5555555555555555;
	below = (below & 0x3333333333333333) + (below >> 2 & 0x3333333333333333);
	below = (below + (below >> 4)) & 0x0f0f0f0f0f0f0f0f;
	return (below * 0x0101010101010101 >> 56) % LEADER_SLOTS;
}

#define each_slot(slot, mask)                                                                      \
	for (__u64 left_ = (mask), turn_ = 0, slot = lowest_slot(left_);                           \
	     turn_ < LEADER_SLOTS && left_;                                                        \
	     turn_++, left_ &= left_ - 1, slot = lowest_slot(left_))

INLINED __u64 slots_of(struct task_struct *task, const struct leader_state *leader)
{
	const struct membership *member = bpf_task_storage_get(&members, task, NULL, 0);

	return member ? member->counted & leader->active : 0;
}

/* For the running task, where a switch or a flush may come in between. */
INLINED void start_counting(struct leader_cpu *cpu, __u64 slots)
{
	struct count now;

	if (!slots || !count_read(&events, &now))
		return;
	__sync_fetch_and_add(&cpu->unsettled, 1);
	each_slot(slot, slots & ~__sync_fetch_and_or(&cpu->running, slots))
		count_add_atomically(&cpu->totals[slot], count_since((struct count){}, now));
	__sync_fetch_and_add(&cpu->unsettled, -1);
}

/* From this reading on, just these slots count. */
INLINED void settle(struct leader_cpu *cpu, __u64 slots, const struct count *reading)
{
	__u64 before = cpu->running;

	cpu->running = slots;
	each_slot(slot, before & ~slots)
		count_add(&cpu->totals[slot], *reading);
	each_slot(slot, slots & ~before)
		cpu->totals[slot] = count_since(cpu->totals[slot], *reading);
}

SEC("tp_btf/sched_switch")
int sift_switch(__u64 *arguments)
{
	struct task_struct *left = (struct task_struct *)arguments[1],
			   *entered = (struct task_struct *)arguments[2];
	struct leader_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());
	const struct leader_state *leader = array_at(state, 0);

	if (!cpu || !leader)
		return 0;

	int has_exited = cpu->exited_pid && cpu->exited_pid == (__u32)left->pid;

	/* Some kernels don't report every switch. The task then counts from the last one they did.
	 */
	if (cpu->entered_pid != (__u32)left->pid)
		settle(cpu, has_exited ? cpu->exited_slots : slots_of(left, leader),
		       &cpu->at_switch);
	if (has_exited)
		settle(cpu, 0, &cpu->at_exit);
	cpu->exited_pid = 0;
	cpu->entered_pid = entered->pid;

	__u64 slots = slots_of(entered, leader);

	if ((slots && slots == cpu->running) || !count_read(&events, &cpu->at_switch))
		return 0;
	cpu->at_switch.value += leader->yet_to_count;
	settle(cpu, slots, &cpu->at_switch);
	return 0;
}

/* A plain counter stops here, and so misses what it costs to take the task apart. */
SEC("tp_btf/sched_process_exit")
int sift_exit(__u64 *arguments)
{
	struct task_struct *task = (struct task_struct *)arguments[0];
	struct membership *member = bpf_task_storage_get(&members, task, NULL, 0);
	struct leader_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());
	const struct leader_state *leader = array_at(state, 0);

	if (!member || !cpu || !leader)
		return 0;
	__sync_fetch_and_add(&cpu->unsettled, 1);
	cpu->exited_slots = __sync_lock_test_and_set(&member->counted, 0) & leader->active;
	if (count_read(&events, &cpu->at_exit))
		cpu->exited_pid = task->pid;
	__sync_fetch_and_add(&cpu->unsettled, -1);
	return 0;
}

INLINED struct membership *enrol(struct task_struct *task, struct leader_state *leader, __u64 slots)
{
	struct membership *member =
		bpf_task_storage_get(&members, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!member)
		each_slot(slot, slots)
			__sync_fetch_and_add(&leader->missed_tasks[slot], 1);
	return member;
}

SEC("tp_btf/sched_process_fork")
int sift_fork(__u64 *arguments)
{
	struct leader_state *leader = array_at(state, 0);

	if (!leader)
		return 0;

	__u64 slots = slots_of((struct task_struct *)arguments[0], leader) & leader->inherited;
	struct membership *child =
		slots ? enrol((struct task_struct *)arguments[1], leader, slots) : NULL;

	if (child)
		__sync_fetch_and_or(&child->counted, slots);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int sift_exec(__u64 *arguments)
{
	struct membership *member =
		bpf_task_storage_get(&members, (struct task_struct *)arguments[0], NULL, 0);
	struct leader_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());

	if (!member || !cpu)
		return 0;

	__u64 slots = __sync_lock_test_and_set(&member->from_exec, 0);

	__sync_fetch_and_or(&member->counted, slots);
	start_counting(cpu, slots);
	return 0;
}

SEC("iter/task")
int sift_mark(const struct bpf_iter__task *context)
{
	struct leader_state *leader = array_at(state, 0);
	struct task_struct *task = context->task;

	if (!task || !leader)
		return 0;

	struct membership *member = bpf_task_storage_get(&members, task, NULL, 0);
	__u64 slot = 1ULL << leader->slot % LEADER_SLOTS;
	int has_it = member && (member->counted | member->from_exec) & slot;

	if (leader->marking == MARKING_CLEAR) {
		if (!member || !has_it)
			return 0;
		__sync_fetch_and_and(&member->counted, ~slot);
		__sync_fetch_and_and(&member->from_exec, ~slot);
	} else {
		member = !has_it && task_lookup(&wanted, task, leader->pid_namespace)
				 ? enrol(task, leader, slot)
				 : NULL;
		if (!member)
			return 0;
		__sync_fetch_and_or(leader->marking == MARKING_NOW ? &member->counted
								   : &member->from_exec,
				    slot);
	}
	leader->changed++;
	return 0;
}

/* Run on a CPU to bring its figures up to now. The arguments: a slot or none, and whether to end
 * it. */
SEC("raw_tp")
int sift_flush(const __u64 *arguments)
{
	struct leader_cpu *cpu = array_at(cpus, bpf_get_smp_processor_id());
	const struct leader_state *leader = array_at(state, 0);
	__u64 slot = arguments[0];
	struct count now;

	if (!cpu || !leader || cpu->unsettled)
		return FLUSH_AGAIN;
	if (!count_read(&events, &now))
		return FLUSH_NO_COUNTER;
	if (slot >= LEADER_SLOTS) {
		/* On the caller's own CPU, another follower's flush can interrupt this one. */
		if (__sync_fetch_and_or(&cpu->whole_version, 1) & 1)
			return FLUSH_AGAIN;
		count_read(&events, &cpu->whole);
		__sync_fetch_and_add(&cpu->whole_version, 1);
		return FLUSH_DONE;
	}

	struct task_struct *task = bpf_get_current_task_btf();

	/* Older verifiers forget the test above if the slot was spilled before it. */
	asm volatile("" : "+r"(slot));
	slot %= LEADER_SLOTS;

	__u64 bit = 1ULL << slot;

	if (cpu->exited_pid && cpu->exited_pid == (__u32)task->pid)
		now = cpu->at_exit;

	if (arguments[1])
		__sync_fetch_and_and(&cpu->running, ~bit);
	else if (slots_of(task, leader) & bit && !(__sync_fetch_and_or(&cpu->running, bit) & bit))
		cpu->totals[slot] = count_since(cpu->totals[slot], now);
	cpu->results[slot] = cpu->totals[slot];
	if (cpu->running & bit)
		count_add(&cpu->results[slot], now);
	return FLUSH_DONE;
}
