/* What a leader's programs share with its followers. A change here needs a new ATTR_MAP_NAME. */
#pragma once

#include "bpf/count.h"

/* The sets of tasks that one leader can count: each has a bit in a mask. */
#define LEADER_SLOTS 64

enum marking {
	MARKING_CLEAR,
	MARKING_NOW,
	MARKING_FROM_EXEC,
};

struct leader_state {
	__u64 active, inherited; /* masks of slots */
	/* The id of a map that the slot's follower holds, and that therefore ends when it does. */
	__u32 tokens[LEADER_SLOTS];
	__u64 missed_tasks[LEADER_SLOTS]; /* for want of memory */
	/* 1 for context-switches: the kernel counts a switch just after our program has seen it. */
	__u64 yet_to_count;
	/* A pass over all tasks, and how many it changed. */
	__u32 slot, marking, pid_namespace, changed;
};

/*
 * A slot's count is the sum of (end - start) over the times that its tasks ran. So the reading is
 * subtracted from its total when the slot's bit enters `running`, and added when the bit leaves.
 */
struct leader_cpu {
	__u64 running;
	__u64 unsettled; /* an exec or an exit is in the middle of changing these */
	__u32 entered_pid,
		exited_pid; /* the task last switched to, and one that is past its exit */
	__u64 exited_slots;
	struct count at_switch, at_exit;
	struct count totals[LEADER_SLOTS];
	/* Left by a flush. `whole` is the counter itself, which only grows. */
	struct count results[LEADER_SLOTS], whole;
	__u64 whole_version; /* odd while it is written */
};
