#include "replay/machine.h"

#include "base/text.h"
#include "format/identity.h"
#include "replay/mapping.h"

/* A thread is still sampled for a moment after its EXIT record. */
#define AFTERLIFE_NS (2 * NS_PER_S)

/* Of the versions of one machine's maps. */
#define VERSION_BITS 40

struct departure {
	uint32_t tid;
	uint64_t time;
};

void machine_open(struct machine *machine, struct binaries *binaries, const struct meta *meta,
		  uint32_t number)
{
	*machine = (struct machine){.binaries = binaries,
				    .meta = meta,
				    .names = binaries_names(binaries),
				    .version = (uint64_t)number << VERSION_BITS};
	machine_touch(machine, &machine->kernel);
}

/* A process that had this pid before keeps its space for as long as its threads are known. */
static struct space *new_space(struct machine *machine, uint32_t pid)
{
	uint32_t index = machine->free_spaces.count
				 ? machine->free_spaces.items[--machine->free_spaces.count]
				 : (uint32_t)machine->spaces.count;
	struct space *space = xnew(struct space);

	*space = (struct space){.pid = pid, .index = index};
	machine_touch(machine, space);
	vec_extend(&machine->spaces, index + 1);
	machine->spaces.items[index] = space;
	table_put(&machine->spaces_by_pid, pid, index);
	return space;
}

static void leave_space(struct machine *machine, struct thread *thread)
{
	struct space *space = thread->space;

	thread->space = NULL;
	if (!space || --space->references)
		return;
	if (table_get(&machine->spaces_by_pid, space->pid) == space->index)
		table_remove(&machine->spaces_by_pid, space->pid);
	machine->spaces.items[space->index] = NULL;
	vec_push(&machine->free_spaces, space->index);
	maps_destroy(&space->maps);
	vec_free(&space->jit_ranges);
	free(space);
}

static void enter_space(struct machine *machine, struct thread *thread, struct space *space)
{
	space->references++;
	leave_space(machine, thread);
	thread->space = space;
	thread->pid = space->pid;
}

struct thread *machine_find_thread(struct machine *machine, uint32_t pid, uint32_t tid)
{
	uint32_t index = table_get(&machine->threads_by_tid, tid);

	if (index == TABLE_NONE) {
		index = machine->free_threads.count
				? machine->free_threads.items[--machine->free_threads.count]
				: (uint32_t)machine->threads.count;
		vec_extend(&machine->threads, index + 1);
		machine->threads.items[index] = (struct thread){.tid = tid};
		table_add(&machine->threads_by_tid, tid, index);
	}

	struct thread *thread = machine->recent = &machine->threads.items[index];

	if (!thread->space || (thread->pid != pid && pid != NO_PID)) {
		uint32_t space = table_get(&machine->spaces_by_pid, pid);

		enter_space(machine, thread,
			    space == TABLE_NONE ? new_space(machine, pid)
						: machine->spaces.items[space]);
	}
	return thread;
}

const struct name *machine_comm(struct machine *machine, struct thread *thread)
{
	struct names *names = machine->names;

	if (!thread->comm) {
		thread->comm = thread->tid ? names_format(names, ":%d", (int32_t)thread->tid)
					   : names_intern(names, "swapper");
		thread->is_named = !thread->tid;
	}
	return thread->comm;
}

static void forget_the_departed(struct machine *machine, uint64_t now)
{
	for (; machine->departed < machine->departures.count; machine->departed++) {
		struct departure departure = machine->departures.items[machine->departed];
		uint32_t index = table_get(&machine->threads_by_tid, departure.tid);

		if (now < departure.time || now - departure.time < AFTERLIFE_NS)
			break;
		if (index == TABLE_NONE ||
		    machine->threads.items[index].exit_time != departure.time)
			continue;
		leave_space(machine, &machine->threads.items[index]);
		table_remove(&machine->threads_by_tid, departure.tid);
		vec_push(&machine->free_threads, index);
		machine->recent = NULL;
	}
	if (machine->departed > machine->departures.count / 2) {
		machine->departures.count -= machine->departed;
		memmove(machine->departures.items, machine->departures.items + machine->departed,
			machine->departures.count * sizeof(struct departure));
		machine->departed = 0;
	}
}

static void on_exit_of(struct machine *machine, const struct task_record *exit)
{
	machine_thread(machine, exit->pid, exit->tid)->exit_time = exit->time;
	if (machine->keeps_departed)
		return;
	vec_push(&machine->departures, (struct departure){exit->tid, exit->time});
	forget_the_departed(machine, exit->time);
}

/* NULL for a process that has no JIT code. */
static const struct binary *jit_of(struct machine *machine, struct space *space)
{
	char path[sizeof("/tmp/perf-4294967295.map")];

	if (space->has_jit_code && !space->jit) {
		snprintf(path, sizeof(path), "/tmp/perf-%u.map", space->pid);
		space->jit = mapping_binary(
			machine,
			(struct binary_identity){.kind = BINARY_JIT, .jit = space->process}, path,
			space->pid);
	}
	return space->jit;
}

static void become(struct machine *machine, struct space *space, struct jit_process process)
{
	space->process = process;
	space->jit = NULL;
	space->bequest = NULL;
	machine_touch(machine, space);
}

static void inherit(struct machine *machine, struct space *child, struct space *parent)
{
	if (parent->jit_ranges.count && !parent->bequest)
		parent->bequest = jit_bequeath(jit_of(machine, parent), &parent->jit_ranges);
	child->maps = maps_share(&parent->maps);
	child->has_jit_code = parent->has_jit_code;
	child->process.heritage = parent->bequest;
	child->process.runtime = parent->process.runtime;
	vec_each(range, &parent->jit_ranges)
		vec_push(&child->jit_ranges, *range);
	machine_touch(machine, child);
}

static void on_fork(struct machine *machine, const struct task_record *fork)
{
	struct thread parent = *machine_thread(machine, fork->parent_pid, fork->parent_tid);
	struct space *space = parent.space;

	if (fork->tid == fork->parent_tid)
		return;
	if (fork->pid != fork->parent_pid && fork->pid == fork->tid) {
		space = new_space(machine, fork->pid);
		space->process.born = fork->time == NO_TIME ? 0 : fork->time;
		/* A fork that the recorder made up is followed by the child's real maps. */
		if (!(fork->header.misc & MISC_FORK_EXEC))
			inherit(machine, space, parent.space);
	}

	struct thread *child = machine_thread(machine, fork->pid, fork->tid);

	if (space->pid == fork->pid)
		enter_space(machine, child, space);
	child->comm = parent.is_named ? parent.comm : NULL;
	child->is_named = parent.is_named;
	child->exit_time = 0;
}

static void on_comm(struct machine *machine, const struct comm_record *comm, uint64_t time)
{
	struct thread *thread = machine_thread(machine, comm->pid, comm->tid);

	thread->comm = names_intern(machine->names, comm->comm);
	thread->is_named = true;
	/* A thread that execs takes over its leader's id, just after the leader's EXIT record. */
	thread->exit_time = 0;
	if (comm->header.misc & MISC_COMM_EXEC) {
		thread->space->jit_ranges.count = 0;
		become(machine, thread->space,
		       (struct jit_process){.born = time == NO_TIME ? 0 : time});
	}
}

void machine_note_map(struct machine *machine, struct space *space, const struct map *map,
		      const char *path)
{
	struct jit_process process = space->process;

	if (!map->binary) {
		space->has_jit_code = true;
		space->bequest = NULL;
		jit_ranges_add(&space->jit_ranges, (struct jit_range){map->start, map->end});
		return;
	}

	const enum jit_runtime runtime = jit_runtime_of(path);

	process.runtime = MAX(process.runtime, runtime);
	if (path_is_jitdump(path))
		process.dump = map->binary->is.path;
	if (!jit_process_equal(&process, &space->process))
		become(machine, space, process);
}

void machine_update(struct machine *machine, const struct record *record)
{
	const struct record_header *header = record->header;

	switch (header->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		mapping_add(machine, header);
		break;
	case RECORD_MAP_IDENTITY:
	case RECORD_RECORDING_DATE:
		identities_learn(&machine->identities, header);
		break;
	case RECORD_COMM:
		on_comm(machine, record_as(comm, header), record->sample.time);
		break;
	case RECORD_FORK:
		on_fork(machine, record_as(task, header));
		break;
	case RECORD_EXIT:
		on_exit_of(machine, record_as(task, header));
		break;
	case RECORD_KSYMBOL:
		mapping_add_kernel_symbol(machine, record_as(ksymbol, header));
		break;
	case RECORD_CGROUP:
		table_put(&machine->cgroups_by_id, record_as(cgroup, header)->id,
			  (uint32_t)machine->cgroups.count);
		vec_push(&machine->cgroups,
			 names_intern(machine->names, record_as(cgroup, header)->path));
		break;
	default:
		break;
	}
}

const struct name *machine_cgroup(const struct machine *machine, uint64_t id)
{
	uint32_t index = table_get(&machine->cgroups_by_id, id);

	return index == TABLE_NONE ? NULL : machine->cgroups.items[index];
}

struct scene machine_scene(struct machine *machine, struct thread *thread,
			   const struct name *cgroup)
{
	struct space *space = thread->space;

	return (struct scene){.user = maps_share(&space->maps),
			      .kernel = maps_share(&machine->kernel.maps),
			      .comm = machine_comm(machine, thread),
			      .cgroup = cgroup,
			      .jit = jit_of(machine, space),
			      .pid = space->pid};
}

void machine_destroy(struct machine *machine)
{
	vec_each(thread, &machine->threads)
		leave_space(machine, thread);
	maps_destroy(&machine->kernel.maps);
	maps_destroy(&machine->module_starts);
	vec_free(&machine->threads);
	vec_free(&machine->spaces);
	vec_free(&machine->free_threads);
	vec_free(&machine->free_spaces);
	vec_free(&machine->departures);
	table_destroy(&machine->threads_by_tid);
	table_destroy(&machine->spaces_by_pid);
	vec_free(&machine->seen);
	vec_free(&machine->cgroups);
	table_destroy(&machine->seen_by_index);
	table_destroy(&machine->cgroups_by_id);
	identities_destroy(&machine->identities);
}
