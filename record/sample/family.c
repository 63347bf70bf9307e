#include "record/sample/family.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/target/proc.h"

#define WATCHED_PER_GLANCE 16
#define SEARCH_INTERVAL_NS NS_PER_S

struct family_news {
	uint32_t type, pid;
	uint64_t time;
};

struct watched {
	enum role role;
	bool is_thread;
	struct process_usage first, last;
};

static struct watched *find(const struct family *family, uint32_t pid)
{
	uint32_t index = table_get(&family->watched_by_pid, pid);

	return index == TABLE_NONE ? NULL : &family->watched.items[index];
}

static void forget(struct family *family, struct watched *watched)
{
	table_remove(&family->watched_by_pid, watched->last.pid);
	*watched = vec_last(&family->watched);
	if (watched != &family->watched.items[--family->watched.count])
		table_put(&family->watched_by_pid, watched->last.pid,
			  (uint32_t)(watched - family->watched.items));
}

static void add_progress(struct role_usage *sum, const struct watched *watched)
{
	sum->own = usage_plus(sum->own, usage_minus(watched->last.own, watched->first.own));
	sum->reaped =
		usage_plus(sum->reaped, usage_minus(watched->last.reaped, watched->first.reaped));
}

static void retire(struct family *family, struct watched *watched)
{
	struct role_usage *gone = &family->gone[watched->role];
	const struct watched *parent = find(family, watched->last.parent);

	add_progress(gone, watched);
	if (parent && parent->role == watched->role)
		gone->whole_lives = usage_plus(gone->whole_lives,
					       usage_plus(watched->last.own, watched->last.reaped));
	forget(family, watched);
}

/* `from_birth`: all its time counts, and not only what is to come. */
static void watch(struct family *family, uint32_t id, struct watched watched, bool from_birth)
{
	if (find(family, id) || !usage_of_task(id, !watched.is_thread, &watched.last))
		return;
	if (!from_birth)
		watched.first = watched.last;
	table_put(&family->watched_by_pid, id, (uint32_t)family->watched.count);
	vec_push(&family->watched, watched);
}

static void watch_those_below(struct family *family, const u32_vec *roots, enum role role,
			      bool from_birth)
{
	scoped(memory) u32_vec below = {};

	if (roots->count)
		processes_below(roots, &below);
	vec_each(pid, &below)
		watch(family, *pid, (struct watched){role}, from_birth);
}

static void adopt(struct family *family, uint32_t id, bool is_thread, bool from_birth)
{
	table_put(&family->followed, id, 1);
	if (family->wants_modes)
		watch(family, id, (struct watched){ROLE_FOLLOWED, is_thread}, from_birth);
}

/* A user's process is followed if it was there at the start, or if its parent is. */
static void search_user(struct family *family, bool at_start)
{
	scoped(memory) u32_vec all = {};
	struct task_status status;

	family->searched_ns = clock_ns(CLOCK_MONOTONIC);
	proc_processes(&all);
	vec_each(pid, &all) {
		if (family_has(family, *pid) || find(family, *pid) || (pid_t)*pid == getpid() ||
		    !proc_status((pid_t)*pid, &status) || status.uid != family->target->user)
			continue;
		if (at_start || family_has(family, (uint32_t)status.parent))
			adopt(family, *pid, false, !at_start);
		else
			watch(family, *pid, (struct watched){ROLE_UNFOLLOWED}, true);
	}
}

static bool inherits(const struct family *family)
{
	return family->target && !family->target->options->no_inherit;
}

void family_open(struct family *family, const struct target *target, bool wants_modes)
{
	scoped(memory) u32_vec pids = {};

	if (target->kind == TARGET_CPUS || !succeeded(proc_require_own()))
		return;
	family->target = target;
	family->wants_modes = wants_modes;
	if (target->kind == TARGET_COMMAND)
		adopt(family, (uint32_t)target->workload.pid, false, true);
	target_processes(target, &pids);
	vec_each(pid, &pids)
		adopt(family, *pid, false, false);
	vec_each(tid, &target->tids)
		adopt(family, *tid, true, false);
	if (target->has_user)
		search_user(family, true);
	else if (inherits(family) && !target->options->children)
		watch_those_below(family, &target->pids, ROLE_UNFOLLOWED, false);
}

void family_note(struct family *family, const struct record_header *header, uint64_t time)
{
	const struct task_record *task = record_as(task, header);

	if (!family->target)
		return;
	if (header->type == RECORD_COMM && header->misc & MISC_COMM_EXEC) {
		family->saw_exec = true;
		vec_push(&family->news,
			 (struct family_news){RECORD_COMM, record_as(comm, header)->pid, time});
	} else if (header->type == RECORD_FORK || header->type == RECORD_EXIT) {
		family->forks += header->type == RECORD_FORK;
		family->exits += header->type == RECORD_EXIT;
		if (header->type == RECORD_EXIT)
			family->last_exit_ns = MAX(family->last_exit_ns, time);
		if (task->pid == task->tid)
			vec_push(&family->news,
				 (struct family_news){header->type, task->pid, time});
	}
}

/* To the counters, an exec that gains privileges looks like an exit. But the process lives on. */
static void on_exit_of(struct family *family, uint32_t pid)
{
	struct watched *watched = find(family, pid);
	struct process_usage now;

	if (!family_has(family, pid) || !usage_of_task(pid, true, &now)) {
		table_remove(&family->followed, pid);
		return;
	}
	if (now.is_exiting)
		return;
	if (watched)
		retire(family, watched);
	watch(family, pid, (struct watched){ROLE_SETUID}, false);
}

/* A thread that execs ends its leader and takes its id, and a pid may be used again. */
static void on_sign_of_life(struct family *family, const struct family_news *news)
{
	struct watched *watched = find(family, news->pid);

	if (watched && watched->role != ROLE_FOLLOWED)
		forget(family, watched);
	if (inherits(family) || family_has(family, news->pid))
		adopt(family, news->pid, false, news->type == RECORD_FORK);
}

COMPARISON(by_time, struct family_news)
{
	return COMPARE(a->time, b->time);
}

void family_settle(struct family *family)
{
	vec_sort(&family->news, by_time);
	vec_each(news, &family->news) {
		if (news->type == RECORD_EXIT)
			on_exit_of(family, news->pid);
		else
			on_sign_of_life(family, news);
	}
	family->news.count = 0;
}

static void look_at(struct family *family, struct watched *watched)
{
	struct process_usage now;

	family->saw_setuid |= watched->role == ROLE_SETUID;
	if (usage_of_task(watched->last.pid, !watched->is_thread, &now))
		watched->last = now;
	else
		retire(family, watched);
}

void family_glance(struct family *family)
{
	for (size_t left = MIN(family->watched.count, WATCHED_PER_GLANCE);
	     left && family->watched.count; left--)
		look_at(family, &family->watched.items[family->turn++ % family->watched.count]);
	if (inherits(family) && family->target->has_user &&
	    clock_ns(CLOCK_MONOTONIC) - family->searched_ns >= SEARCH_INTERVAL_NS)
		search_user(family, false);
}

/* The children of a process that no counter reaches are out of reach too. */
static void search(struct family *family)
{
	if (inherits(family) && family->target->has_user)
		search_user(family, false);
	for (enum role role = ROLE_SETUID; role < ROLE_COUNT; role++) {
		scoped(memory) u32_vec roots = {};

		vec_each(watched, &family->watched)
			if (watched->role == role)
				vec_push(&roots, watched->last.pid);
		watch_those_below(family, &roots, role, true);
	}
}

void family_usage(struct family *family, struct usage usage[ROLE_COUNT])
{
	struct role_usage sums[ROLE_COUNT];

	search(family);
	for (size_t i = family->watched.count; i--;)
		look_at(family, &family->watched.items[i]);
	memcpy(sums, family->gone, sizeof(sums));
	vec_each(watched, &family->watched)
		add_progress(&sums[watched->role], watched);
	/* What parents have reaped adds the children that came and went between two looks. */
	for (enum role role = 0; role < ROLE_COUNT; role++)
		usage[role] = usage_plus(sums[role].own,
					 usage_minus(sums[role].reaped, sums[role].whole_lives));
}

uint64_t family_end_ns(const struct family *family)
{
	return family->target && family->target->kind == TARGET_COMMAND &&
			       family->exits > family->forks
		       ? family->last_exit_ns
		       : UINT64_MAX;
}

void family_destroy(struct family *family)
{
	table_destroy(&family->followed);
	table_destroy(&family->watched_by_pid);
	vec_free(&family->news);
	vec_free(&family->watched);
}
