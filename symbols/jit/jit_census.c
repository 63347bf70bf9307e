#include "symbols/jit/jit_census.h"

#include "base/cleanup.h"
#include "format/reader.h"

enum change_kind {
	PROCESS_BEGINS,
	THREAD_LIVES,
	THREAD_EXITS,
};

struct change {
	uint64_t time;
	uint32_t pid, tid;
	enum change_kind kind;
};

typedef VEC(struct change) change_vec;

static void note(change_vec *changes, const struct record_header *header, uint64_t time)
{
	if (header->type == RECORD_COMM) {
		const struct comm_record *comm = record_as(comm, header);
		const bool is_exec = header->misc & MISC_COMM_EXEC;

		vec_push(changes, (struct change){time, comm->pid, comm->tid,
						  is_exec ? PROCESS_BEGINS : THREAD_LIVES});
	} else if (header->type == RECORD_FORK || header->type == RECORD_EXIT) {
		const struct task_record *task = record_as(task, header);
		const bool is_made_up = header->misc & MISC_FORK_EXEC;
		struct change change = {task->time, task->pid, task->tid, THREAD_LIVES};

		if (header->type == RECORD_EXIT)
			change.kind = THREAD_EXITS;
		else if (task->pid == task->tid && !is_made_up)
			change.kind = PROCESS_BEGINS;
		vec_push(changes, change);
	}
}

static void read_changes(struct jit_census *census, const char *recording, change_vec *changes)
{
	scoped(memory) struct reader *reader = xnew(struct reader);
	bool is_open = succeeded(reader_open(reader, recording, &(struct reader_options){}));
	const struct record *record;

	while (is_open && succeeded(reader_next(reader, &record)) && record) {
		const bool is_timed = record_is_from_kernel(record->header->type) &&
				      record->sample.time != NO_TIME;
		const uint64_t time = is_timed ? record->sample.time : 0;

		if (time) {
			census->first_time = MIN(census->first_time ?: time, time);
			census->last_time = MAX(census->last_time, time);
		}
		note(changes, record->header, time);
	}
	reader_destroy(reader);
}

COMPARISON(by_pid_and_time, struct change)
{
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind)
								      ?: COMPARE(a->tid, b->tid);
}

/* The changes of one pid. A process ends with its last thread, which need not be its leader. */
static void find_ends(struct jit_census *census, const struct change *change,
		      const struct change *end)
{
	scoped(table) struct table threads = {};
	bool has_exited = false;

	table_put(&threads, change->pid, 0);
	for (; change < end; change++) {
		if (change->kind == PROCESS_BEGINS) {
			if (has_exited)
				vec_last(&census->ends).is_succeeded = true;
			vec_push(&census->ends,
				 (struct process_end){change->pid, true, change->time});
			table_destroy(&threads);
			has_exited = false;
		}
		if (change->kind != THREAD_EXITS) {
			table_put(&threads, change->tid, 0);
		} else if (table_get(&threads, change->tid) != TABLE_NONE) {
			table_remove(&threads, change->tid);
			has_exited |= !threads.count;
			if (!threads.count)
				vec_push(&census->ends,
					 (struct process_end){change->pid, false, change->time});
		}
	}
}

struct jit_census *jit_census_take(const char *recording)
{
	struct jit_census *census = xnew(struct jit_census);
	scoped(memory) change_vec changes = {};

	read_changes(census, recording, &changes);
	vec_sort(&changes, by_pid_and_time);
	for (size_t first = 0, end; first < changes.count; first = end) {
		end = vec_count_up_to(&changes, pid, changes.items[first].pid);
		find_ends(census, changes.items + first, changes.items + end);
	}
	return census;
}

const struct process_end *jit_census_end(const struct jit_census *census, uint32_t pid,
					 uint64_t born)
{
	const struct process_end *first = NULL, *ends = census->ends.items;

	for (size_t left = vec_count_up_to(&census->ends, pid, pid);
	     left && ends[left - 1].pid == pid && ends[left - 1].time > born; left--)
		first = &ends[left - 1];
	return first;
}

void jit_census_free(struct jit_census *census)
{
	if (census)
		vec_free(&census->ends);
	free(census);
}
