#include "record/sample/tasks.h"

#include <unistd.h>

#include "record/target/proc.h"

/* A task's last samples come after its EXIT record, and may be drained a round later. */
#define ROUNDS_AFTER_EXIT 3

struct task_name {
	uint64_t since;
	char comm[COMM_BYTES];
};

struct known_task {
	uint32_t tid;
	VEC(struct task_name) names; /* by time */
	uint64_t uid, gid;
	uint64_t owner_round, forget_round;
};

struct task_change {
	uint64_t order;
	uint32_t type, tid, parent_tid;
	struct task_name name;
};

void tasks_note(struct tasks *tasks, const struct record_header *header, uint64_t time)
{
	struct task_change change = {tasks->changes.count, header->type, .name.since = time};

	if (header->type == RECORD_COMM) {
		change.tid = record_as(comm, header)->tid;
		memcpy(change.name.comm, record_as(comm, header)->comm,
		       strnlen(record_as(comm, header)->comm, COMM_BYTES - 1));
	} else if (header->type == RECORD_FORK || header->type == RECORD_EXIT) {
		change.tid = record_as(task, header)->tid;
		change.parent_tid = record_as(task, header)->parent_tid;
	} else {
		return;
	}
	vec_push(&tasks->changes, change);
}

static struct known_task *find_or_add(struct tasks *tasks, uint32_t tid)
{
	uint32_t index = table_get(&tasks->by_tid, tid);

	if (index == TABLE_NONE) {
		index = tasks->unused.count ? tasks->unused.items[--tasks->unused.count]
					    : (uint32_t)tasks->all.count;
		vec_extend(&tasks->all, index + 1);
		tasks->all.items[index] =
			(struct known_task){.tid = tid, .uid = getuid(), .gid = getgid()};
		table_add(&tasks->by_tid, tid, index);
	}
	return &tasks->all.items[index];
}

static const char *name_at(const struct known_task *task, uint64_t time)
{
	size_t count = vec_count_up_to(&task->names, since, time);

	if (!task->tid)
		return "swapper";
	return task->names.count ? task->names.items[MAX(count, 1) - 1].comm : "";
}

/* No record tells of a change of owner, so /proc is asked, once a round. */
static void refresh_owner(const struct tasks *tasks, struct known_task *task)
{
	struct task_status status = {};

	if (task->owner_round != tasks->round &&
	    (!task->tid || proc_status((pid_t)task->tid, &status))) {
		task->uid = status.uid;
		task->gid = status.gid;
	}
	task->owner_round = tasks->round;
}

static void apply(struct tasks *tasks, struct task_change *change)
{
	struct known_task parent = {};

	if (change->type == RECORD_FORK) {
		parent = *find_or_add(tasks, change->parent_tid);
		memcpy(change->name.comm, name_at(&parent, change->name.since),
		       strlen(name_at(&parent, change->name.since)));
	}

	struct known_task *task = find_or_add(tasks, change->tid);

	task->forget_round = change->type == RECORD_EXIT ? tasks->round + ROUNDS_AFTER_EXIT : 0;
	if (change->type == RECORD_FORK) {
		task->uid = parent.uid;
		task->gid = parent.gid;
	}
	if (change->type != RECORD_EXIT)
		vec_push(&task->names, change->name);
}

static void forget_the_past(struct tasks *tasks)
{
	vec_each(task, &tasks->all) {
		size_t recent = MIN(task->names.count, 4);

		if (task->forget_round == tasks->round) {
			table_remove(&tasks->by_tid, task->tid);
			vec_free(&task->names);
			vec_push(&tasks->unused, (uint32_t)(task - tasks->all.items));
		} else if (task->names.count > recent) {
			memmove(task->names.items, task->names.items + task->names.count - recent,
				recent * sizeof(struct task_name));
			task->names.count = recent;
		}
	}
}

COMPARISON(by_time, struct task_change)
{
	return COMPARE(a->name.since, b->name.since) ?: COMPARE(a->order, b->order);
}

void tasks_settle(struct tasks *tasks)
{
	tasks->round++;
	forget_the_past(tasks);
	vec_sort(&tasks->changes, by_time);
	vec_each(change, &tasks->changes)
		apply(tasks, change);
	tasks->changes.count = 0;
}

struct filter_task tasks_describe(struct tasks *tasks, const struct sample *sample, bool with_owner)
{
	struct known_task *task = find_or_add(tasks, sample->tid);

	if (with_owner)
		refresh_owner(tasks, task);
	return (struct filter_task){name_at(task, sample->time), task->uid, task->gid,
				    sample->cgroup};
}

void tasks_destroy(struct tasks *tasks)
{
	vec_each(task, &tasks->all)
		vec_free(&task->names);
	vec_free(&tasks->all);
	vec_free(&tasks->unused);
	vec_free(&tasks->changes);
	table_destroy(&tasks->by_tid);
}
