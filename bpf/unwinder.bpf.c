/*
 * Walks the user stack of each sample, and puts the chain into the ring just before it. Where a
 * table or a rule is missing, it puts the stack itself there, for the recorder to unwind.
 */
#include "bpf/walk.bpf.h"

#include <linux/errno.h>

LICENSE;

MAP(outputs, PERF_EVENT_ARRAY, __u32, __u32, 1, 0);

/* Without room for the message, the sample is dropped, and the kernel counts that one loss. */
SEC("perf_event")
int sift_unwind(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const __u64 start_ns = bpf_ktime_get_ns();
	struct user_walk *walk = walk_stack(task);

	if (!walk)
		return 1;
	if (walk->message.kind == MESSAGE_DUMP)
		dump_stack(walk, BPF_CORE_READ(task, mm));
	walk->message.spent_ns = (__u32)(bpf_ktime_get_ns() - start_ns);

	__u64 count = walk->message.count;

	return !is_at_most(&count, MESSAGE_WORDS) ||
	       bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, &walk->message,
				     sizeof(walk->message) + count * sizeof(__u64)) != -ENOSPC;
}

/* Has the file that the caller has mapped at arguments[0] the identity in arguments[1]? */
SEC("raw_tp")
int sift_identify(const __u64 *arguments)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	struct tree_search search = {};
	struct region region = {};
	const struct vm_area_struct *map =
		map_at(BPF_CORE_READ(task, mm), arguments[0], &search, &region);

	return map && identity_of_file(BPF_CORE_READ(map, vm_file)) == arguments[1];
}
