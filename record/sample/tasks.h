/*
 * What the user-space filter knows of tasks: their names and their owners over time. It judges a
 * sample long after the fact, so it keeps a history, and says when that has a gap.
 */
#pragma once

#include "filter/filter.h"
#include "format/meta.h"
#include "record/events/spec.h"

#define OWNER_FIELDS (FIELD_BIT(FIELD_UID) | FIELD_BIT(FIELD_GID))
#define NAME_FIELDS (FIELD_BIT(FIELD_COMM_HEAD) | FIELD_BIT(FIELD_COMM_TAIL))

/* No side-band record tells of a change of owner. */
enum owners {
	OWNERS_FIXED,  /* an ordinary user's tasks are theirs, or the kernel stops measuring them */
	OWNERS_TRACED, /* the system calls that change one are sampled */
	OWNERS_POLLED, /* one is known only while /proc keeps saying the same */
};

struct tasks {
	uint32_t fields; /* that the filters ask of tasks; 0: nothing is kept */
	enum owners owners;
	uint32_t own_uid, own_gid;
	bool sees_all_pids; /* otherwise, id 0 is also that of the tasks of other namespaces */
	VEC(struct owner_call) calls;
	struct table by_tid;
	VEC(struct known_task) all;
	u32_vec unused;
	VEC(struct task_change) changes;
	uint64_t round;
	bool has_gap; /* side-band records have been lost in this round */
	clockid_t clock;
};

/*
 * `fields` is what the filters read. Appends the tracepoints that it needs to `specs`, which must
 * then sample every hit, with its raw data.
 */
void tasks_open(struct tasks *tasks, uint32_t fields, bool only_own, clockid_t clock,
		event_specs *specs);
/* A side-band record. They arrive by CPU, so they take effect together, at tasks_settle(). */
void tasks_note(struct tasks *tasks, const struct record_header *header, uint64_t time);
/* A sample of one of those tracepoints. */
void tasks_note_call(struct tasks *tasks, const struct sample *sample);
void tasks_settle(struct tasks *tasks);
struct filter_task tasks_describe(struct tasks *tasks, const struct sample *sample);
void tasks_destroy(struct tasks *tasks);
