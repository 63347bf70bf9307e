/* Where waits enter the recording, whoever found them: through the filter, as samples. */
#pragma once

#include "format/waits.h"

struct recorder;

/* A wait, a sum of waits, or a waker. */
struct wait {
	/* Its task, CPU, cgroup, time, period, weights and stack. The chain has its contexts. */
	struct sample sample;
	uint16_t mark;	   /* as format/unwound.h has it */
	uint64_t whole_ns; /* of a piece: the wait so far; otherwise 0 */
};

/* `waker` may be NULL. */
void teller_add_wait(struct recorder *recorder, const struct wait *wait, const struct wait *waker);
void teller_add_times(struct recorder *recorder, const struct thread_times_record *times);
/* For a task that the side band doesn't follow. */
void teller_add_name(struct recorder *recorder, const struct sample *task, const char *comm);

/* What found no room since `since`. */
struct lost_waits {
	uint64_t since, waits, ns, wakers;
};

void teller_add_loss(struct recorder *recorder, const struct lost_waits *lost);
