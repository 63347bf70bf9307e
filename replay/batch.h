/*
 * A batch is a stretch of one recording's samples, as plain data that any worker can take: each has
 * its final weight and its scene. The records stay where they were read, and the batch holds on to
 * them until the sequencer has it back.
 */
#pragma once

#include "base/crew.h"
#include "format/window.h"
#include "replay/recording.h"
#include "replay/scene.h"

struct batched {
	const struct record_header *header;
	const struct event *sampled; /* whose record it is */
	const struct event *event;   /* under :S, each of the group's in turn */
	uint64_t period;
	uint32_t scene;
	uint16_t place; /* among the batch's samples, before any was dropped */
	bool is_chosen_task;
};

/* Under --wall, what a sample's period is a stretch of. */
struct span {
	uint64_t end_time;
	enum thread_state state;
	bool is_spread; /* over the time before its end */
	bool waker_is_interrupt;
	struct batched waker; /* without a header, there is none */
};

/* A sample record, while there are late clauses: see trials.h. */
struct trial {
	struct batched sample; /* its place is that of its first hit, if it has any */
	uint64_t offset;       /* in the recording */
	uint32_t clause;       /* as a consumer is told it */
	bool is_early_drop;
};

struct batch {
	struct job job;
	struct conveyor *conveyor;
	const struct recording *recording;
	uint32_t slot; /* below replay_slots(), and no other batch of the recording has it */
	uint64_t first_number; /* see struct hit */
	uint64_t closed_ns;
	bool shares_jit_clock; /* the times in a jitdump file compare with the samples' */
	VEC(struct batched) samples;
	VEC(struct span) spans; /* by a sample's place, under --wall */
	VEC(struct trial) trials;
	VEC(struct scene) scenes;

	size_t bytes;
	VEC(struct chunk *) chunks;
	VEC(struct record_header *) made_up; /* records that are in no chunk */
};
