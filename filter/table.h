/*
 * The decision table that a filter is lowered to. The BPF program and the user-space evaluator
 * both include this file, and run a table with the same function.
 */
#pragma once

#include <linux/types.h>

#define FILTER_MAX_STEPS 1024

enum filter_field {
	FIELD_IP,
	FIELD_ID,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_ADDR,
	FIELD_PERIOD,
	FIELD_TRANSACTION,
	FIELD_WEIGHT,
	FIELD_PHYS_ADDR,
	FIELD_CODE_PAGE_SIZE,
	FIELD_DATA_PAGE_SIZE,
	FIELD_DATA_SRC,
	FIELD_SNOOP,
	FIELD_CGROUP,
	FIELD_UID,
	FIELD_GID,
	FIELD_COMM_HEAD, /* the first 8 bytes of the name, and the other 8 */
	FIELD_COMM_TAIL,
	FIELD_COUNT,
};

#define FIELD_BIT(field) (1U << (field))

/* Where a step leads: to a later step, or to one of these. */
#define VERDICT_DROP 0x4000 /* plus the clause */
#define VERDICT_KEEP 0x8000

/* Every comparison is one range check: is (field & mask) - low at most span? */
struct filter_step {
	__u64 mask, low, span;
	__u16 if_true, if_false;
	__u32 field;
};

/* The two parts of a data source's snoop state, as one number. */
static inline __u64 filter_snoop(__u64 data_src)
{
	return (data_src >> 19 & 0x1f) | (data_src >> 38 & 3) << 5;
}

static inline __attribute__((always_inline)) int filter_step_holds(const struct filter_step *step,
								   __u64 value)
{
	return (value & step->mask) - step->low <= step->span;
}

/* The masks and bounds are what lets the kernel's verifier accept a table that it hasn't seen. */
static inline __attribute__((always_inline)) __u32
filter_run(const struct filter_step *steps, __u32 max_steps, const __u64 fields[FIELD_COUNT])
{
	__u32 at = 0;

	for (__u32 i = 0; i < max_steps && at < FILTER_MAX_STEPS; i++) {
		const struct filter_step *step = &steps[at];
		__u64 field = step->field;

		if (field >= FIELD_COUNT)
			break;
		at = filter_step_holds(step, fields[field]) ? step->if_true : step->if_false;
	}
	return at;
}
