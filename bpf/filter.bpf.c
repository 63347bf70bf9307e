/* Runs a filter's decision table on each sample, and counts what it drops. */
#include "bpf/kernel.bpf.h"

#include <linux/perf_event.h>

#include "bpf/filter_shared.h"

LICENSE;

const volatile struct filter_constants constants = {};

SHARED_ARRAY(state, struct filter_state);
SHARED_ARRAY(counters, struct filter_counter);

/* An event takes only one program, so this one runs the next on the samples that it keeps. */
const volatile __u32 hands_on SEC(".rodata.next") = 0;
MAP(next, PROG_ARRAY, __u32, __u32, 1, 0);

struct perf_sample_data {
	__u64 sample_flags, period, ip, time, id, addr, txn, phys_addr, cgroup;
	__u64 data_page_size, code_page_size;
	struct {
		__u32 pid, tid;
	} tid_entry;
	union perf_sample_weight weight;
	union perf_mem_data_src data_src;
} RELOCATED;

struct perf_event {
	__u64 id;
	struct perf_event *parent;
} RELOCATED;

struct bpf_perf_event_data_kern {
	struct perf_sample_data *data;
	struct perf_event *event;
} RELOCATED;

/* The context as every kernel gives it. */
struct plain_context {
#if defined(__TARGET_ARCH_x86)
	__u64 before[16], ip, after[4];
#elif defined(__TARGET_ARCH_arm64)
	__u64 before[32], ip, after[1];
#else
#error "BPF filters know x86-64 and arm64. Configure with --disable-bpf."
#endif
	__u64 period, addr;
};

#define IDLE_NAME 0x0072657070617773ULL /* "swapper", on a little-endian machine */

extern void *bpf_cast_to_kern_ctx(void *context) __ksym __weak;

/* In a program of its own the first test is the whole answer, and costs nothing. */
#define wants(field)                                                                               \
	(constants.fields & FIELD_BIT(field) &&                                                    \
	 (!constants.pinned || table->fields & FIELD_BIT(field)))

INLINED void gather_task(const struct filter_state *table, __u64 fields[FIELD_COUNT])
{
	if (wants(FIELD_CPU))
		fields[FIELD_CPU] = bpf_get_smp_processor_id();
	if (wants(FIELD_UID))
		fields[FIELD_UID] = (__u32)bpf_get_current_uid_gid();
	if (wants(FIELD_GID))
		fields[FIELD_GID] = bpf_get_current_uid_gid() >> 32;
	if (!wants(FIELD_COMM_HEAD))
		return;
	/* The kernel calls its idle tasks swapper/0 and so on, and every report calls them swapper.
	 */
	if (bpf_get_current_pid_tgid())
		bpf_get_current_comm(&fields[FIELD_COMM_HEAD], 2 * sizeof(*fields));
	else
		fields[FIELD_COMM_HEAD] = IDLE_NAME;
}

struct field_values {
	__u64 of[FIELD_COUNT];
};

/* Global, so that the verifier goes through a slot's long table once, not for each set of fields.
 */
__attribute__((noinline)) int run_pinned(const struct field_values *fields)
{
	const struct filter_state *table = array_at(state, 0);

	return table && fields ? filter_run(table->steps, constants.max_steps, fields->of)
			       : VERDICT_KEEP;
}

INLINED int judge(void *context, const struct filter_state *table, const __u64 fields[FIELD_COUNT])
{
	__u32 verdict = constants.pinned ? (__u32)run_pinned((const struct field_values *)fields)
					 : filter_run(table->steps, constants.max_steps, fields);
	__u32 clause = verdict - VERDICT_DROP;

	if (clause >= constants.counters_per_cpu) {
		if (hands_on)
			bpf_tail_call(context, &next, 0);
		return 1;
	}

	/* The kernel never runs two of these programs at once on a CPU. */
	volatile struct filter_counter *counter = array_at(
		counters, bpf_get_smp_processor_id() * constants.counters_per_cpu + clause);

	if (counter) {
		counter->period += fields[FIELD_PERIOD];
		counter->count++;
	}
	return 0;
}

/* What the kernel did not prepare is old stack, which a slot's user must not be able to probe. */
#define gather(field, sampled, value)                                                              \
	if (constants.fields & FIELD_BIT(field) && (!constants.pinned || prepared & (sampled)))    \
	fields[field] = (value)

SEC("perf_event")
int sift_filter(void *context)
{
	const struct bpf_perf_event_data_kern *kernel = bpf_cast_to_kern_ctx(context);
	struct filter_state *table = array_at(state, 0);
	const struct perf_sample_data *data = kernel->data;
	__u64 fields[FIELD_COUNT] = {}, prepared = 0;

	if (!table)
		return 1;
	if (constants.pinned) {
		const struct perf_event *event = kernel->event, *parent = event->parent;

		if (!table->armed || (parent ? parent->id : event->id) < table->first_id) {
			table->stray_runs++;
			return 0;
		}
		prepared = data->sample_flags;
	}
	fields[FIELD_PERIOD] = data->period;
	gather(FIELD_IP, PERF_SAMPLE_IP, data->ip);
	gather(FIELD_ID, PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER, data->id);
	gather(FIELD_PID, PERF_SAMPLE_TID, data->tid_entry.pid);
	gather(FIELD_TID, PERF_SAMPLE_TID, data->tid_entry.tid);
	gather(FIELD_TIME, PERF_SAMPLE_TIME, data->time);
	gather(FIELD_ADDR, PERF_SAMPLE_ADDR, data->addr);
	gather(FIELD_TRANSACTION, PERF_SAMPLE_TRANSACTION, data->txn);
	gather(FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, data->weight.full);
	gather(FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, data->phys_addr);
	gather(FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE, data->code_page_size);
	gather(FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE, data->data_page_size);
	gather(FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC, data->data_src.val);
	gather(FIELD_SNOOP, PERF_SAMPLE_DATA_SRC, filter_snoop(data->data_src.val));
	gather(FIELD_CGROUP, PERF_SAMPLE_CGROUP, data->cgroup);
	gather_task(table, fields);
	return judge(context, table, fields);
}

/* For kernels that don't prepare the sample before they run the filter. */
SEC("perf_event")
int sift_filter_plain(struct plain_context *context)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	struct filter_state *table = array_at(state, 0);
	__u64 fields[FIELD_COUNT] = {};

	if (!table)
		return 1;
	if (constants.pinned && !table->armed) {
		table->stray_runs++;
		return 0;
	}
	fields[FIELD_PERIOD] = context->period;
	fields[FIELD_IP] = context->ip;
	fields[FIELD_ADDR] = context->addr;
	if (wants(FIELD_TIME))
		fields[FIELD_TIME] = bpf_ktime_get_ns();
	if (wants(FIELD_TID))
		fields[FIELD_TID] = task_id_in(task, table->pid_namespace);
	if (wants(FIELD_PID))
		fields[FIELD_PID] =
			task_id_in(BPF_CORE_READ(task, group_leader), table->pid_namespace);
	if (wants(FIELD_CGROUP))
		fields[FIELD_CGROUP] = cgroup_id(task_cgroup(task, (int)table->cgroup_on_v1));
	gather_task(table, fields);
	return judge(context, table, fields);
}
