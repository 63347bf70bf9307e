#include "record/sample/tasks.h"

#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "record/target/proc.h"

/* A task's last samples come after its EXIT record, and may be drained a round later. */
#define ROUNDS_AFTER_EXIT 3
#define STATES_KEPT 4
#define INITIAL_PID_NAMESPACE 0xeffffffc
#define UNCHANGED_ID UINT32_MAX
/* Where a system call's tracepoints have the first argument, and the result. */
#define RAW_VALUE_OFFSET 16

enum id_kind {
	ID_USER,
	ID_GROUP,
	ID_KINDS,
};

struct owner_call {
	uint64_t tracepoint;
	enum id_kind kind;
	bool is_exit;
};

struct task_state {
	uint64_t since;
	char comm[COMM_BYTES];
	uint32_t ids[ID_KINDS];
	uint32_t unknown; /* fields */
};

struct known_task {
	uint32_t tid, parent_tid;
	VEC(struct task_state) states; /* by time, and never empty */
	uint32_t asked_id;	       /* by the call that it is in */
	uint64_t checked_round, forget_round;
	bool differed; /* from /proc, at the last check */
};

struct task_change {
	uint64_t order;
	uint32_t type, tid, parent_tid;
	const struct owner_call *call; /* with RECORD_SAMPLE */
	uint64_t value;
	struct task_state state;
};

static uint32_t field_of(enum id_kind kind)
{
	return FIELD_BIT(kind == ID_USER ? FIELD_UID : FIELD_GID);
}

/* Each of the three calls takes the new real id first. */
static bool trace_calls(struct tasks *tasks, enum id_kind kind, event_specs *specs)
{
	static const char *const calls[] = {"set", "setre", "setres"};

	array_each(call, calls) {
		for (int is_exit = 0; is_exit < 2; is_exit++) {
			scoped(memory) char *name =
				xformat("syscalls:sys_%s_%s%cid", is_exit ? "exit" : "enter", *call,
					kind == ID_USER ? 'u' : 'g');

			if (!succeeded(event_specs_parse(specs, name)))
				return false;
			vec_push(&tasks->calls, (struct owner_call){vec_last(specs).attr.is.config,
								    kind, is_exit});
		}
	}
	return true;
}

static ino_t namespace_of(const char *task, const char *kind)
{
	scoped(memory) char *path = xformat("/proc/%s/ns/%s", task, kind);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

void tasks_open(struct tasks *tasks, uint32_t fields, bool only_own, clockid_t clock,
		event_specs *specs)
{
	tasks->fields = fields & (OWNER_FIELDS | NAME_FIELDS);
	tasks->clock = clock;
	tasks->own_uid = getuid();
	tasks->own_gid = getgid();
	if (!tasks->fields)
		return;
	tasks->sees_all_pids = namespace_of("self", "pid") == INITIAL_PID_NAMESPACE;
	tasks->owners = only_own || !(fields & OWNER_FIELDS) ? OWNERS_FIXED
			: geteuid()			     ? OWNERS_POLLED
							     : OWNERS_TRACED;
	for (enum id_kind kind = 0; kind < ID_KINDS; kind++)
		if (tasks->owners == OWNERS_TRACED && fields & field_of(kind) &&
		    !trace_calls(tasks, kind, specs))
			tasks->owners = OWNERS_POLLED;
}

static bool read_state(uint32_t tid, struct task_state *state)
{
	struct task_status status;

	if (!proc_status((pid_t)tid, &status))
		return false;
	*state = (struct task_state){.ids = {status.uid, status.gid}};
	memcpy(state->comm, status.comm, sizeof(state->comm));
	return true;
}

void tasks_note(struct tasks *tasks, const struct record_header *header, uint64_t time)
{
	struct task_change change = {tasks->changes.count, header->type,
				     .state.unknown = OWNER_FIELDS};

	if (!tasks->fields)
		return;
	if (header->type == RECORD_COMM) {
		change.tid = record_as(comm, header)->tid;
		/* One of our own making, for a task that was there before. */
		if (!time && tasks->owners != OWNERS_FIXED)
			read_state(change.tid, &change.state);
		snprintf(change.state.comm, COMM_BYTES, "%s", record_as(comm, header)->comm);
	} else if (header->type == RECORD_FORK || header->type == RECORD_EXIT) {
		change.tid = record_as(task, header)->tid;
		change.parent_tid = record_as(task, header)->parent_tid;
	} else {
		return;
	}
	change.state.since = time;
	vec_push(&tasks->changes, change);
}

void tasks_note_call(struct tasks *tasks, const struct sample *sample)
{
	if (sample->raw_size < RAW_VALUE_OFFSET + sizeof(uint64_t))
		return;
	vec_each(call, &tasks->calls)
		if (call->tracepoint == *(const unaligned_u16 *)sample->raw)
			vec_push(&tasks->changes,
				 (struct task_change){
					 tasks->changes.count,
					 RECORD_SAMPLE,
					 sample->tid,
					 0,
					 call,
					 *(const unaligned_u64 *)(sample->raw + RAW_VALUE_OFFSET),
					 {sample->time}});
}

/* A task of which nothing has been heard starts out as `first`. */
static struct known_task *find_or_add(struct tasks *tasks, uint32_t tid,
				      const struct task_state *first)
{
	uint32_t index = table_get(&tasks->by_tid, tid);

	if (index == TABLE_NONE) {
		index = tasks->unused.count ? tasks->unused.items[--tasks->unused.count]
					    : (uint32_t)tasks->all.count;
		vec_extend(&tasks->all, index + 1);
		tasks->all.items[index] = (struct known_task){.tid = tid, .asked_id = UNCHANGED_ID};
		vec_push(&tasks->all.items[index].states,
			 first ? *first
			       : (struct task_state){.unknown = OWNER_FIELDS | NAME_FIELDS});
		table_add(&tasks->by_tid, tid, index);
	}
	return &tasks->all.items[index];
}

static void add_state(struct known_task *task, struct task_state state, uint64_t since)
{
	state.since = MAX(since, vec_last(&task->states).since);
	vec_push(&task->states, state);
}

/* There, the numbers that a call takes are not the ones that a filter means. */
static bool is_in_other_user_namespace(const struct known_task *task)
{
	scoped(memory) char *own = xformat("%u", task->tid);
	scoped(memory) char *parent = xformat("%u", task->parent_tid);
	ino_t theirs = namespace_of(own, "user") ?: namespace_of(parent, "user");

	return theirs && theirs != namespace_of("self", "user");
}

static void apply_call(struct known_task *task, const struct task_change *change)
{
	struct task_state state = vec_last(&task->states);
	const enum id_kind kind = change->call->kind;

	if (change->call->is_exit && !change->value && task->asked_id != UNCHANGED_ID) {
		state.ids[kind] = task->asked_id;
		state.unknown &= ~field_of(kind);
		state.unknown |= is_in_other_user_namespace(task) ? field_of(kind) : 0;
		add_state(task, state, change->state.since);
	}
	task->asked_id = change->call->is_exit ? UNCHANGED_ID : (uint32_t)change->value;
}

static void apply(struct tasks *tasks, const struct task_change *change)
{
	const uint64_t time = change->state.since;
	struct task_state state = {};

	if (change->type == RECORD_FORK)
		state = vec_last(&find_or_add(tasks, change->parent_tid, NULL)->states);

	struct known_task *task = find_or_add(tasks, change->tid, time ? NULL : &change->state);

	task->forget_round = change->type == RECORD_EXIT ? tasks->round + ROUNDS_AFTER_EXIT : 0;
	if (change->type == RECORD_FORK) {
		task->parent_tid = change->parent_tid;
		add_state(task, state, time);
	} else if (change->type == RECORD_COMM && time) {
		state = vec_last(&task->states);
		state.unknown &= ~NAME_FIELDS;
		memcpy(state.comm, change->state.comm, sizeof(state.comm));
		add_state(task, state, time);
	} else if (change->type == RECORD_SAMPLE) {
		apply_call(task, change);
	}
}

static void doubt(struct known_task *task, uint32_t fields)
{
	vec_each(state, &task->states)
		state->unknown |= fields;
}

static void forget_the_past(struct tasks *tasks)
{
	vec_each(task, &tasks->all) {
		if (task->forget_round == tasks->round) {
			table_remove(&tasks->by_tid, task->tid);
			vec_free(&task->states);
			vec_push(&tasks->unused, (uint32_t)(task - tasks->all.items));
		} else if (task->states.count > STATES_KEPT) {
			memmove(task->states.items,
				task->states.items + task->states.count - STATES_KEPT,
				STATES_KEPT * sizeof(struct task_state));
			task->states.count = STATES_KEPT;
		}
	}
}

COMPARISON(by_time, struct task_change)
{
	return COMPARE(a->state.since, b->state.since) ?: COMPARE(a->order, b->order);
}

void tasks_settle(struct tasks *tasks)
{
	tasks->round++;
	forget_the_past(tasks);
	vec_sort(&tasks->changes, by_time);
	vec_each(change, &tasks->changes)
		apply(tasks, change);
	tasks->changes.count = 0;
	vec_each(task, &tasks->all)
		if (tasks->has_gap)
			doubt(task, OWNER_FIELDS | NAME_FIELDS);
	tasks->has_gap = false;
}

static uint32_t differences(const struct task_state *a, const struct task_state *b)
{
	return (a->ids[ID_USER] != b->ids[ID_USER] ? field_of(ID_USER) : 0) |
	       (a->ids[ID_GROUP] != b->ids[ID_GROUP] ? field_of(ID_GROUP) : 0);
}

/* Once a round, the history is held against /proc, which also fills its gaps from now on. */
static void check(const struct tasks *tasks, struct known_task *task, uint32_t fields)
{
	const struct task_state last = vec_last(&task->states);
	struct task_state now;

	if (task->checked_round == tasks->round || !(fields & (OWNER_FIELDS | last.unknown)))
		return;
	task->checked_round = tasks->round;
	if (!read_state(task->tid, &now)) {
		doubt(task, tasks->owners == OWNERS_POLLED ? OWNER_FIELDS : 0);
		return;
	}

	const uint32_t differing = differences(&last, &now) & fields & ~last.unknown;
	/* The samples of a call that has just been made come with the next round. */
	const bool is_explained = tasks->owners == OWNERS_TRACED && !task->differed;

	task->differed = differing;
	if (differing && !is_explained)
		doubt(task, differing);
	if (vec_last(&task->states).unknown & fields)
		add_state(task, now, clock_ns(tasks->clock));
}

struct filter_task tasks_describe(struct tasks *tasks, const struct sample *sample)
{
	const uint32_t fields = tasks->fields & (tasks->owners == OWNERS_FIXED ? NAME_FIELDS : ~0U);

	if (!sample->tid)
		return (struct filter_task){"swapper", 0, 0, sample->cgroup,
					    tasks->sees_all_pids ? 0 : tasks->fields};

	struct known_task *task = find_or_add(tasks, sample->tid, NULL);

	check(tasks, task, fields);

	const struct task_state *state =
		&task->states
			 .items[MAX(vec_count_up_to(&task->states, since, sample->time), 1) - 1];

	if (tasks->owners == OWNERS_FIXED)
		return (struct filter_task){state->comm, tasks->own_uid, tasks->own_gid,
					    sample->cgroup, state->unknown & fields};
	return (struct filter_task){state->comm, state->ids[ID_USER], state->ids[ID_GROUP],
				    sample->cgroup, state->unknown & fields};
}

void tasks_destroy(struct tasks *tasks)
{
	vec_each(task, &tasks->all)
		vec_free(&task->states);
	vec_free(&tasks->all);
	vec_free(&tasks->unused);
	vec_free(&tasks->changes);
	vec_free(&tasks->calls);
	table_destroy(&tasks->by_tid);
}
