/*
 * The side band of a rolling recording: the records that name tasks and code, in time order. A
 * sample's names can rest on records of any age, so these don't expire by age. They go when no
 * sample that is held, or is yet to come, can depend on them: their task is gone, or an exec, a
 * later map or a later name has taken their place.
 */
#pragma once

#include "format/meta.h"

/* The tasks that have samples, each with the time of its first. */
struct sampled_tasks {
	struct table processes, threads; /* id -> index in `firsts` */
	u64_vec firsts;
	uint64_t first_time, last_time; /* of all; 0: there is none */
};

void sampled_tasks_add(struct sampled_tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time);
void sampled_tasks_destroy(struct sampled_tasks *tasks);

struct logged {
	uint64_t time; /* 0: it was there when the recording began */
	size_t offset; /* in `records` */
};

typedef VEC(struct logged) logged_vec;

/* Says whether a process or thread exists now. An EXIT record won't do, as it may be lost. */
struct roll_call {
	bool (*is_there)(const void *context, uint32_t id);
	const void *context;
};

/* Asks the kernel. */
extern const struct roll_call roll_call_of_kernel;

struct side_log {
	struct bytes records;
	logged_vec order;
	size_t sorted_count; /* at the start of `order` */
	size_t swept_count;  /* how many the last sweep left */
	struct table doomed; /* the tasks that it found gone */
};

/* False for a record that names nothing. A wrapped one stays so. */
bool side_log_add(struct side_log *log, const struct meta *meta,
		  const struct record_header *header);
/* Fills `chosen` with the records that these samples depend on, in order. */
void side_log_choose(struct side_log *log, const struct sampled_tasks *sampled, logged_vec *chosen);
/* Appends those from *next on that are no later than `until`. */
void side_log_copy(const struct side_log *log, const logged_vec *chosen, size_t *next,
		   uint64_t until, struct bytes *out);
bool side_log_wants_sweep(const struct side_log *log);
/* Forgets what neither these samples need, nor any after `settled_time`, if that is due. */
void side_log_sweep(struct side_log *log, const struct sampled_tasks *sampled,
		    uint64_t settled_time, const struct roll_call *roll_call);
void side_log_destroy(struct side_log *log);

static inline const struct record_header *side_log_record(const struct side_log *log,
							  const struct logged *logged)
{
	return (const struct record_header *)(log->records.data + logged->offset);
}
