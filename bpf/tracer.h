/* The kernel's half of `perfsift trace`. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/tracer_shared.h"

struct tracer;

struct tracer_options {
	struct tracer_constants constants;
	const struct rule *rules; /* RULE_COUNT of them */
	/* The threads to give this state. With `every_task`, all others are traced. */
	const u32_vec *tids;
	enum task_state task_state;
	const u32_vec *cpus;
	const u64_vec *cgroup_ids;
	uint32_t ring_bytes, tallies;
	void (*on_call)(void *context, const struct call *call);
	void (*on_tally)(void *context, const struct tally_key *key,
			 const struct call_tally *tally);
	void *context;
};

struct tracer_ledger {
	uint64_t filtered, lost_lines, lost_counts;
	uint64_t missed_tasks; /* for want of memory */
};

MUST_USE struct sift_error *tracer_open(struct tracer **result,
					const struct tracer_options *options);
/* Gives the state to those threads, and to these processes. */
MUST_USE struct sift_error *tracer_follow(struct tracer *tracer, const u32_vec *pids);
void tracer_start(struct tracer *tracer);
/* Hands over waiting calls, in the order in which they returned. True if there are more. */
bool tracer_read_calls(struct tracer *tracer);
/* Hands over the tallies, and starts new ones. */
MUST_USE struct sift_error *tracer_read_tallies(struct tracer *tracer);
/* Also sends the calls that have not returned. */
MUST_USE struct sift_error *tracer_stop(struct tracer *tracer);
struct tracer_ledger tracer_ledger(const struct tracer *tracer);
void tracer_close(struct tracer *tracer);
