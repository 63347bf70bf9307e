/*
 * One round on its way through the refinery. Its records stay where they came in while some of its
 * samples are worked on, and are then put together again, once, in their first order.
 */
#pragma once

#include "replay/rewrite/refinery.h"
#include "replay/rewrite/rewriter.h"

/* The events, as their samples come in and as they go out. */
struct treatments {
	struct meta raw, written;
	VEC(struct refinery_event) events;
	struct table cpus_by_id; /* as far as ID_INDEX records have told */
};

MUST_USE struct sift_error *treatments_open(struct treatments *treatments,
					    const struct refinery_options *options);
void treatments_destroy(struct treatments *treatments);

/* What has become of a sample that was worked on. */
struct outcome {
	const struct record_header *sample;
	size_t offset; /* in `rewritten`; or NOT_REWRITTEN */
	uint32_t clause;
};

#define NOT_REWRITTEN SIZE_MAX

struct round {
	struct bytes in, rewritten, out;
	VEC(struct outcome) outcomes; /* in the order of `in` */
	size_t waiting;		      /* of those, the ones that are still to come */
	VEC(struct round_drops {
		uint32_t event;
		struct filtered_record record;
	}) drops;
};

/* Fills `out` and `drops`, once no sample is waiting. */
void round_assemble(struct round *round, struct treatments *treatments);
void round_free(struct round *round);

static inline bool treatment_unwinds(const struct refinery_event *treatment,
				     const struct record_header *header,
				     const struct sample *sample)
{
	return treatment->unwound_frames && unwound_by(header) == UNWOUND_NOT &&
	       sample_has_dump(sample);
}
