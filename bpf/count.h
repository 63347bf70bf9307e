/* What a counter reads, in the kernel's order. Shared with the BPF programs. */
#pragma once

#include <linux/types.h>

struct count {
	__u64 value, enabled_ns, running_ns;
};

static inline void count_add(struct count *sum, struct count more)
{
	sum->value += more.value;
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
}

static inline struct count count_since(struct count now, struct count before)
{
	return (struct count){now.value - before.value, now.enabled_ns - before.enabled_ns,
			      now.running_ns - before.running_ns};
}

/* What a program returns that is run on a CPU to bring its figures up to now. */
enum flush_result {
	FLUSH_DONE,
	FLUSH_AGAIN, /* it interrupted a change to them */
	FLUSH_NO_COUNTER,
};
