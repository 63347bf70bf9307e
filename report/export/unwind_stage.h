/*
 * The part of `convert --unwind` that lies between reading and writing. Workers rewrite the samples
 * while the converter goes on, and leaves a gap among its records for each. Both are in the order
 * of the input, so the first sample to come back is the one for the first gap.
 */
#pragma once

#include "replay/replay.h"
#include "replay/rewrite/rewriter.h"

/* Stacks that would be longer with a binary that is missing. */
struct shortfall {
	const struct binary *binary; /* NULL: their architecture can't be unwound */
	uint64_t stacks;
};

typedef VEC(struct shortfall) shortfall_vec;

/* Zero is one that does nothing, and refuses nothing. */
struct unwind_stage {
	const struct replay_options *options;
	const struct recording *recording;
	struct meta meta; /* of the output */

	VEC(struct stage_slot {
		struct rewriter rewriter;
		struct bytes rewritten;
		shortfall_vec shortfalls;
	}) slots;

	VEC(size_t) gaps;	/* offsets into the converter's records */
	struct bytes rewritten; /* have come back, and are in no gap yet */
	struct bytes ready;
	shortfall_vec shortfalls;
};

/* Of a replay of one recording, whose consumer `keeps_groups`. */
void unwind_stage_open(struct unwind_stage *stage, const struct replay *replay);
MUST_USE struct sift_error *unwind_stage_update_meta(struct unwind_stage *stage);
/* For each sample that is kept, at the end of the records. */
void unwind_stage_leave_gap(struct unwind_stage *stage, const struct bytes *records);
/* As a consumer's. */
void unwind_stage_work(struct unwind_stage *stage, struct worker *worker,
		       const struct batch *batch);
void unwind_stage_join(struct unwind_stage *stage, const struct batch *batch);
/* Takes the records up to the first gap that can't be filled yet. The caller empties the result. */
struct bytes *unwind_stage_take_ready(struct unwind_stage *stage, struct bytes *records);
/* Frames have been lost, and that was not allowed. */
bool unwind_stage_refuses(const struct unwind_stage *stage);
/* At the end: the refusal, or notes on what it was allowed to lose. */
MUST_USE struct sift_error *unwind_stage_tell_losses(struct unwind_stage *stage);
void unwind_stage_destroy(struct unwind_stage *stage);
