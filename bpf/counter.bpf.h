/* Reading the counters of a leader from a BPF program. */
#pragma once

#include "bpf/count.h"
#include "bpf/kernel.bpf.h"

/* One counter for each CPU. They stay when the process that opened them has gone. */
struct event_array {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
	__uint(map_flags, BPF_F_PRESERVE_ELEMS);
};

/* See counter_must_be_pinned(). */
const volatile __u32 counters_are_pinned SEC(".rodata.pinned") = 0;

INLINED int count_read(void *events, struct count *count)
{
	if (!counters_are_pinned)
		return !bpf_perf_event_read_value(events, BPF_F_CURRENT_CPU, (void *)count,
						  sizeof(*count));
	count->value = bpf_perf_event_read(events, BPF_F_CURRENT_CPU);
	count->enabled_ns = count->running_ns = bpf_ktime_get_ns();
	return count->value < (__u64)-MAX_ERRNO;
}

INLINED void count_add_atomically(struct count *sum, struct count more)
{
	__sync_fetch_and_add(&sum->value, more.value);
	__sync_fetch_and_add(&sum->enabled_ns, more.enabled_ns);
	__sync_fetch_and_add(&sum->running_ns, more.running_ns);
}
