/* A sheet while its worker fills it, with places and tasks of its own. Inside profile/ only. */
#pragma once

#include "report/profile/profile.h"

#define KNOWN_FRAME_BITS 13
#define RECENT_SITES 256

/* Its event is an index into its recording's. */
struct draft_task {
	struct task is;
	uint32_t recording;
	struct tally total;
};

struct draft {
	const struct profile_plan *plan;
	struct sheet sheet;
	VEC(struct place) places;
	u64_vec places_first_seen;
	VEC(struct draft_task) tasks;
	struct id_set place_ids, bucket_ids;
	struct table task_ids;

	uint32_t recent_task;
	u32_vec frames;
	const struct site *recent_sites[RECENT_SITES];
	struct known_frame {
		uint64_t tag, ip;
		uint32_t place;
	} known_frames[BIT(KNOWN_FRAME_BITS)];
};

/* Adds the other's places, and says which id each has here. */
void draft_absorb(struct draft *draft, struct draft *other, uint32_t *ids);
/* Frees what only adding samples needed. */
void draft_close(struct draft *draft);
void draft_free(struct draft *draft);
