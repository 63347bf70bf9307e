/*
 * From frames to the ids of places, for one worker. A small cache answers for most frames. The rest
 * are looked up many at a time, a step for all and then the next, as each step waits for memory.
 * Inside profile/ only.
 */
#pragma once

#include "report/profile/profile.h"

#define KNOWN_FRAME_BITS 12
#define RECENT_SITES 256
/* Marks an id that stands in for a place until places_settle(). */
#define PENDING_PLACE (UINT32_C(1) << 31)

struct known_frame {
	uint64_t tag, ip;
	uint32_t place;
};

struct pending_frame {
	struct frame frame;
	struct context context;
	uint64_t tag, seen, hash;
	struct location location;
	struct site site;
	uint64_t address;
	uint32_t place;
	bool is_instruction;
};

struct places {
	const struct profile_plan *plan;
	VEC(struct place) all;
	u64_vec first_seen;
	uint64_t last_seen;
	struct id_set ids;
	struct arena sites;

	VEC(struct pending_frame) pending;
	const struct site *recent_sites[2][RECENT_SITES]; /* with a function, and without */
	struct known_frame known[BIT(KNOWN_FRAME_BITS)];
};

uint32_t places_defer(struct places *places, const struct hit *hit, const struct frame *frame,
		      uint64_t tag, bool is_instruction);

static inline struct known_frame *places_slot(struct places *places, uint64_t tag, uint64_t ip)
{
	return &places->known[cache_index(tag, ip, KNOWN_FRAME_BITS)];
}

/* An id, which may be pending. `is_own`: the frame is the sample itself, and not of its stack. */
static inline uint32_t places_ask(struct places *places, const struct hit *hit,
				  const struct frame *frame, bool is_own)
{
	const bool is_finer = is_own && (places->plan->instructions == INSTRUCTIONS_SAMPLED ||
					 places->plan->instructions == INSTRUCTIONS_ON_LINES);
	/* A level's address tells it from all others, and from all versions, which are made odd. */
	const uint64_t tag =
		(uintptr_t)frame->level
			?: context_version(&hit->context, frame->mode, frame->is_return) << 2 |
				   (uint64_t)is_finer << 1 | 1;
	const struct known_frame *known = places_slot(places, tag, frame->ip);

	return likely(known->tag == tag && known->ip == frame->ip)
		       ? known->place
		       : places_defer(places, hit, frame, tag,
				      is_finer || places->plan->instructions == INSTRUCTIONS_ALL);
}

/* A place that is no code, but is shown as a function of this binary. It is never pending. */
uint32_t places_label(struct places *places, const struct binary *binary, const struct name *label);
/* Before the hits' batch goes back. `ids` has all that were given out, and then none is pending. */
void places_settle(struct places *places, u32_vec *ids);
/* Moves the other's places here, and says which id each has. Their sites stay the other's. */
void places_absorb(struct places *places, struct places *other, uint32_t *ids);
void places_destroy(struct places *places);
