/* What --wall finds out about one recording: the ledger of its threads' time, and its limits. */
#pragma once

#include "format/waits.h"
#include "symbols/binary.h"

/* A thread that is busy for less of its time than this is idle. */
#define IDLE_SHARE 0.01

struct wall_options {
	bool is_on;
	bool shows_wakers; /* a wait's stack goes on into that of its waker */
	bool hides_idle;
};

struct thread_account {
	uint32_t pid, tid;
	const struct name *comm; /* its last */
	struct thread_times spent;
	uint64_t sampled_ns[THREAD_STATES]; /* by the samples that the recording has */
};

enum wait_origin {
	WAITS_NONE,
	WAITS_RECORDED,
	WAITS_OF_PERF, /* so only the threads' `sampled_ns` are known */
	WAITS_PAIRED,
};

struct wall_findings {
	/* Workers may read these two. */
	struct wall_options options;
	const struct binary *states; /* that the frames for states and wakers are in */

	VEC(struct thread_account) threads;
	enum wait_origin origin;
	bool lacks_cpu_samples, times_cycles_by_rate, was_steered_apart;
	bool lacks_wakeups, lacks_arrivals; /* of paired waits */
};

/* Does a thread in this state have work in hand, rather than wait for some? */
static inline bool state_is_busy(enum thread_state state)
{
	return state == STATE_RUNNING || state == STATE_RUNNABLE || state == STATE_DISK ||
	       state == STATE_FAULT;
}

static inline bool is_idle_share(uint64_t busy_ns, uint64_t wall_ns)
{
	return (double)busy_ns < IDLE_SHARE * (double)wall_ns;
}
