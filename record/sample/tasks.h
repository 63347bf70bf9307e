/* What the user-space filter knows of tasks: their names over time, and their owners. */
#pragma once

#include "filter/filter.h"
#include "format/meta.h"

struct tasks {
	struct table by_tid;
	VEC(struct known_task) all;
	u32_vec unused;
	VEC(struct task_change) changes;
	uint64_t round;
};

/* A side-band record. They arrive by CPU, so they take effect together, at tasks_settle(). */
void tasks_note(struct tasks *tasks, const struct record_header *header, uint64_t time);
void tasks_settle(struct tasks *tasks);
struct filter_task tasks_describe(struct tasks *tasks, const struct sample *sample,
				  bool with_owner);
void tasks_destroy(struct tasks *tasks);
