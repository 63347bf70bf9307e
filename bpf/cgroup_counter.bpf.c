/* When a CPU leaves a cgroup, credits what was counted meanwhile to it and its chosen ancestors. */
#include "bpf/cgroup_counter_shared.h"
#include "bpf/counter.bpf.h"

LICENSE;

struct cgroup_cpu {
	__u64 busy;
	__u64 credited; /* by the walk. On the stack, verifiers would follow each value that it
			   takes. */
	const struct cgroup *entered; /* NULL if the kernel doesn't show it */
	struct count before[CGROUP_COUNTER_MAX_EVENTS], gained[CGROUP_COUNTER_MAX_EVENTS];
};

const volatile struct cgroup_counter_constants constants = {};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(key_size, sizeof(__u32));
	__uint(max_entries, CGROUP_COUNTER_MAX_EVENTS);
	__array(values, struct event_array);
} leaders SEC(".maps");
MAP(cpus, PERCPU_ARRAY, __u32, struct cgroup_cpu, 1, 0);
MAP(chosen, HASH, __u64, __u32, 1, 0);
SHARED_ARRAY(totals, struct count);

/* Set in a value of `chosen` once a walk has found no other chosen cgroup above that one. */
#define ALONE (1U << 31)

struct walk {
	struct cgroup_cpu *cpu;
	const struct cgroup *cgroup;
};

INLINED void credit_one(const struct cgroup_cpu *cpu, __u32 index)
{
	__u32 first = (bpf_get_smp_processor_id() * constants.cgroups + (index & ~ALONE)) *
		      constants.events;

	for (__u32 event = 0; event < constants.events && event < CGROUP_COUNTER_MAX_EVENTS;
	     event++) {
		struct count *total = array_at(totals, first + event);

		if (total)
			count_add(total, cpu->gained[event]);
	}
}

static long credit_ancestor(__u32 level, struct walk *walk)
{
	__u64 id = cgroup_id(cgroup_ancestor(walk->cgroup, level));
	const __u32 *index = bpf_map_lookup_elem(&chosen, &id);

	if (index) {
		credit_one(walk->cpu, *index);
		walk->cpu->credited++;
	}
	return 0;
}

INLINED void credit_family(struct cgroup_cpu *cpu, const struct cgroup *cgroup, __u64 id)
{
	__u32 *index = bpf_map_lookup_elem(&chosen, &id);
	struct walk walk = {cpu, cgroup};

	if (index && *index & ALONE) {
		credit_one(cpu, *index);
		return;
	}
	cpu->credited = 0;
	bpf_loop(BPF_CORE_READ(cgroup, level) + 1, credit_ancestor, &walk, 0);
	if (index && cpu->credited == 1)
		*index |= ALONE;
}

/* `left` is NULL for the cgroup that the CPU last entered. */
INLINED enum flush_result credit(const struct cgroup *left, __u64 left_id,
				 const struct cgroup *entered)
{
	struct cgroup_cpu *cpu = array_at(cpus, 0);

	if (!cpu || __sync_lock_test_and_set(&cpu->busy, 1))
		return FLUSH_AGAIN;

	for (__u32 event = 0; event < constants.events && event < CGROUP_COUNTER_MAX_EVENTS;
	     event++) {
		struct event_array *events = array_at(leaders, event);
		struct count now;

		cpu->gained[event] = (struct count){};
		if (events && count_read(events, &now)) {
			cpu->gained[event] = count_since(now, cpu->before[event]);
			cpu->before[event] = now;
		}
	}
	credit_family(cpu, left ?: cpu->entered, left ? left_id : cgroup_id(cpu->entered));
	cpu->entered = entered;
	cpu->busy = 0;
	return FLUSH_DONE;
}

/* These pointers have types, so v2 needs no helper to follow them, which would cost far more. */
INLINED const struct cgroup *cgroup_of(const struct task_struct *task)
{
	return constants.on_v1 ? task_cgroup(task, 1) : task->cgroups->dfl_cgrp;
}

INLINED enum flush_result credit_own(const struct cgroup *entered)
{
	const struct cgroup *own = cgroup_of(bpf_get_current_task_btf());

	return credit(own, constants.on_v1 ? cgroup_id(own) : own->kn->id, entered);
}

/* On the cgroup-switches event: the task that leaves is still current, but its run queue has the
 * next. */
SEC("perf_event")
int sift_cgroup(__attribute__((unused)) void *context)
{
	const struct task_struct *task = bpf_get_current_task_btf();

	credit_own(bpf_core_field_exists(task->se.cfs_rq) ? cgroup_of(task->se.cfs_rq->rq->curr)
							  : NULL);
	return 0;
}

/* A task that moves itself changes the CPU's cgroup without a switch. */
SEC("tp_btf/cgroup_attach_task")
int sift_moved(__attribute__((unused)) __u64 *arguments)
{
	credit(NULL, 0, cgroup_of(bpf_get_current_task_btf()));
	return 0;
}

SEC("raw_tp")
int sift_flush(__attribute__((unused)) const __u64 *arguments)
{
	return credit_own(cgroup_of(bpf_get_current_task_btf()));
}
