/*
 * A call chain that was unwound before it was written is an ordinary one: return addresses, after
 * the address that was sampled. What a signal interrupted comes after a PERF_CONTEXT_USER of its
 * own. Its event has DESC_UNWOUND, and spare bits of each sample's `misc` say who unwound it and
 * how it ends, so those figures hold for any part of a recording.
 */
#pragma once

#include "format/records.h"

enum unwound_by {
	UNWOUND_NOT, /* it has no half in user space */
	UNWOUND_IN_KERNEL,
	UNWOUND_IN_RECORDER,
	UNWOUND_AFTERWARDS,
	UNWOUND_WAYS,
};

#define UNWOUND_BY_SHIFT 4
#define UNWOUND_END_SHIFT 6
#define UNWOUND_ENDS 16
#define UNWOUND_BITS (3 << UNWOUND_BY_SHIFT | 15 << UNWOUND_END_SHIFT)

/* `end` is an enum stack_end. */
static inline void unwound_mark(struct record_header *header, enum unwound_by by, unsigned int end)
{
	header->misc = (uint16_t)((header->misc & ~UNWOUND_BITS) | by << UNWOUND_BY_SHIFT |
				  end << UNWOUND_END_SHIFT);
}

static inline enum unwound_by unwound_by(const struct record_header *header)
{
	return (enum unwound_by)(header->misc >> UNWOUND_BY_SHIFT & 3);
}

static inline unsigned int unwound_end(const struct record_header *header)
{
	return header->misc >> UNWOUND_END_SHIFT & 15;
}

/* Of marked samples. */
struct unwound_tally {
	uint64_t by[UNWOUND_WAYS], ends[UNWOUND_ENDS];
};

static inline void unwound_tally_add(struct unwound_tally *tally,
				     const struct record_header *sample)
{
	if (likely(unwound_by(sample) == UNWOUND_NOT))
		return;
	tally->by[unwound_by(sample)]++;
	tally->ends[unwound_end(sample)]++;
}

static inline uint64_t unwound_tally_total(const struct unwound_tally *tally)
{
	return tally->by[UNWOUND_IN_KERNEL] + tally->by[UNWOUND_IN_RECORDER] +
	       tally->by[UNWOUND_AFTERWARDS];
}
