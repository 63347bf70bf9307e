/* Reads a counter at the entry and the exit of another BPF program. */
#include "bpf/counter.bpf.h"

LICENSE;

struct event_array events SEC(".maps");
MAP(entries, PERCPU_ARRAY, __u32, struct count, 1, 0);
SHARED_ARRAY(totals, struct count);

SEC("fentry/chosen_later")
int sift_entry(__attribute__((unused)) void *context)
{
	struct count *entry = array_at(entries, 0);

	if (entry)
		count_read(&events, entry);
	return 0;
}

SEC("fexit/chosen_later")
int sift_exit(__attribute__((unused)) void *context)
{
	struct count *total = array_at(totals, bpf_get_smp_processor_id()),
		     *entry = array_at(entries, 0);
	struct count now;

	/* A run that began before we were attached has no entry. */
	if (!total || !entry || !entry->enabled_ns || !count_read(&events, &now))
		return 0;
	count_add(total, count_since(now, *entry));
	entry->enabled_ns = 0;
	return 0;
}

/* Something to hook, when only finding out whether that is allowed. */
SEC("raw_tp")
int sift_nothing(__attribute__((unused)) void *context)
{
	return 0;
}
