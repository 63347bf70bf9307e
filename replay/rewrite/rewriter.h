/*
 * Writes a sample anew for an event that has no stack dumps, and perhaps fewer registers. Its dump
 * becomes part of its call chain, as format/unwound.h has it. Every other field stays as it is.
 */
#pragma once

#include "replay/worker.h"

/* Whether the samples of this event can have a dump to unwind. */
static inline bool attr_has_dumps(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER &&
	       attr->sample_type & PERF_SAMPLE_REGS_USER;
}

/*
 * The event as it is without stack memory and registers. Where a chain of frame pointers needs the
 * link register, which holds a return address, that one stays. `architecture` may be NULL.
 */
struct perf_event_attr attr_without_dumps(const struct perf_event_attr *attr,
					  const struct architecture *architecture);

/* One for each thread. */
struct rewriter {
	u64_vec chain;
};

struct rewriting {
	const struct perf_event_attr *to; /* it has a call chain */
	uint32_t most_frames;		  /* in user space */
	enum unwound_by by;
};

/* Of a hit with a dump. The worker's stack then says how it ends. */
void rewrite_unwinding(struct rewriter *rewriter, const struct hit *hit,
		       const struct rewriting *rewriting, struct bytes *out);
/* Its chain and its mark stay as they are. */
void rewrite_plainly(const struct record_header *header, const struct sample *sample,
		     const struct perf_event_attr *to, struct bytes *out);
void rewriter_destroy(struct rewriter *rewriter);
