/* A sheet while its worker fills it, with places and tasks of its own. Inside profile/ only. */
#pragma once

#include "report/profile/places.h"

/* Samples are added in groups, so that their waits for memory overlap. */
#define GROUP_SAMPLES 64

/* Its event is an index into its recording's. */
struct draft_task {
	struct task is;
	uint32_t recording;
};

struct bucket_part {
	uint32_t grouped, task;
	struct tally tally;
};

struct draft {
	struct sheet sheet;
	struct places places;
	VEC(struct draft_task) tasks;
	struct id_set bucket_ids;
	struct table task_ids;
	uint32_t recent_task;
	uint64_t quantum_ns;
	struct time_range met; /* under `enough_slices` */
	struct names *names;
	struct lens_view view;
	struct table signs; /* what a kernel function's name says of a block, by its id */

	struct grouped {
		struct bucket bucket;
		uint32_t depth;
	} group[GROUP_SAMPLES];
	uint32_t grouped;
	u32_vec frames; /* of each in the group: its own place, and then its stack's */
	VEC(struct bucket_part) parts; /* under --wall, these have the group's tasks and tallies */
};

/* Of all that finishing needs. The sites stay the original's. */
struct draft *draft_copy(const struct draft *draft);
/* Frees what only adding samples needed. */
void draft_close(struct draft *draft);
void draft_free(struct draft *draft);
