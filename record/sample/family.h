/*
 * The processes of a target that is made of tasks: those that the counters have followed into, and
 * those that they haven't, whose CPU time is then a blind spot. The kernel tells of neither kind of
 * blind spot, so such processes are watched in /proc.
 */
#pragma once

#include "base/table.h"
#include "format/records.h"
#include "record/target/target.h"
#include "record/target/usage.h"

enum role {
	ROLE_FOLLOWED,	 /* watched only if the split of its time into modes is wanted */
	ROLE_SETUID,	 /* the kernel took its counters away at an exec */
	ROLE_UNFOLLOWED, /* it was there before, or came from elsewhere */
	ROLE_COUNT,
};

struct family {
	const struct target *target; /* NULL: the target is whole CPUs, and has no family */
	bool wants_modes;
	struct table followed; /* the pids that have been seen to be */
	uint64_t forks, exits, last_exit_ns;
	bool saw_exec, saw_setuid;

	VEC(struct family_news) news;
	VEC(struct watched) watched;
	struct table watched_by_pid;
	struct role_usage {
		struct usage own, reaped;
		struct usage
			whole_lives; /* of those that are gone, and that a watched parent reaps */
	} gone[ROLE_COUNT];
	size_t turn;
	uint64_t searched_ns;
};

/* Before any counter is opened. */
void family_open(struct family *family, const struct target *target, bool wants_modes);
/* A side-band record. They arrive by CPU, so they take effect together, at family_settle(). */
void family_note(struct family *family, const struct record_header *header, uint64_t time);
void family_settle(struct family *family);
/* Looks at a few of the watched, so that little is missed of one that goes. */
void family_glance(struct family *family);
/* Looks at all, and gives the CPU time of each role so far. */
void family_usage(struct family *family, struct usage usage[ROLE_COUNT]);
/* When the last task of a command exited, or UINT64_MAX while any may run. */
uint64_t family_end_ns(const struct family *family);
void family_destroy(struct family *family);

static inline bool family_has(const struct family *family, uint32_t pid)
{
	return table_get(&family->followed, pid) != TABLE_NONE;
}
