/* `report -T`: what each thread had counted when it ended, as `record -s` has the kernel tell. */
#pragma once

#include "replay/replay.h"

struct thread_counts {
	VEC(struct thread_count) all;
};

void thread_counts_add(struct thread_counts *counts, const struct record *record);
void thread_counts_print(struct thread_counts *counts, const struct meta *meta, struct out *out);
void thread_counts_destroy(struct thread_counts *counts);
