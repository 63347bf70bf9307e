#include "replay/machine.h"

#include <sys/mman.h>

#include "base/text.h"
#include "format/identity.h"

/* A thread is still sampled for a moment after its EXIT record. */
#define AFTERLIFE_NS (2 * NS_PER_S)

/* Of the versions of one machine's maps. */
#define VERSION_BITS 40

struct departure {
	uint32_t tid;
	uint64_t time;
};

static void touch(struct machine *machine, struct space *space)
{
	space->maps.version = ++machine->version;
}

void machine_open(struct machine *machine, struct binaries *binaries, const struct meta *meta,
		  uint32_t number)
{
	*machine = (struct machine){.binaries = binaries,
				    .meta = meta,
				    .names = binaries_names(binaries),
				    .version = (uint64_t)number << VERSION_BITS};
	touch(machine, &machine->kernel);
}

/* A process that had this pid before keeps its space for as long as its threads are known. */
static struct space *new_space(struct machine *machine, uint32_t pid)
{
	uint32_t index = machine->free_spaces.count
				 ? machine->free_spaces.items[--machine->free_spaces.count]
				 : (uint32_t)machine->spaces.count;
	struct space *space = xnew(struct space);

	*space = (struct space){.pid = pid, .index = index};
	touch(machine, space);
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
	vec_push(&machine->departures, (struct departure){exit->tid, exit->time});
	forget_the_departed(machine, exit->time);
}

static void on_fork(struct machine *machine, const struct task_record *fork)
{
	struct thread parent = *machine_thread(machine, fork->parent_pid, fork->parent_tid);
	struct space *space = parent.space;

	if (fork->tid == fork->parent_tid)
		return;
	if (fork->pid != fork->parent_pid && fork->pid == fork->tid) {
		space = new_space(machine, fork->pid);
		/* A fork that the recorder made up is followed by the child's real maps. */
		if (!(fork->header.misc & MISC_FORK_EXEC)) {
			space->maps = maps_share(&parent.space->maps);
			space->has_jit_code = parent.space->has_jit_code;
			touch(machine, space);
		}
	}

	struct thread *child = machine_thread(machine, fork->pid, fork->tid);

	if (space->pid == fork->pid)
		enter_space(machine, child, space);
	child->comm = parent.is_named ? parent.comm : NULL;
	child->is_named = parent.is_named;
	child->exit_time = 0;
}

static void on_comm(struct machine *machine, const struct comm_record *comm)
{
	struct thread *thread = machine_thread(machine, comm->pid, comm->tid);

	thread->comm = names_intern(machine->names, comm->comm);
	thread->is_named = true;
	/* A thread that execs takes over its leader's id, just after the leader's EXIT record. */
	thread->exit_time = 0;
}

static struct build_id listed_id(struct machine *machine, const struct name *path)
{
	const struct bytes *list = &machine->meta->features[FEATURE_BUILD_ID];

	while (machine->build_ids_indexed < list->size) {
		const struct build_id_record *record =
			(const struct build_id_record *)(list->data + machine->build_ids_indexed);
		const struct name *name = names_intern(machine->names, record->path);

		if (table_get(&machine->build_ids, name->id) == TABLE_NONE)
			table_add(&machine->build_ids, name->id,
				  (uint32_t)machine->build_ids_indexed);
		machine->build_ids_indexed += record->header.size;
	}

	uint32_t offset = table_get(&machine->build_ids, path->id);

	return offset < list->size
		       ? build_id_of_record((const struct build_id_record *)(list->data + offset))
		       : (struct build_id){};
}

/* MMAP and MMAP2, as one. */
struct mapping {
	const struct mmap_record *record;
	const char *path;
	struct build_id id;
	uint64_t inode;
	bool is_code;
};

static const struct binary *binary_for(struct machine *machine, struct binary_identity identity,
				       const char *path, uint32_t pid)
{
	identity.path = names_intern(machine->names, path);
	if (!identity.id.size)
		identity.id = listed_id(machine, identity.path);
	if (identity.id.size)
		identity.inode = 0;

	const struct binary *binary =
		binaries_get(machine->binaries, &identity, machine->origin, pid);

	if (table_get(&machine->seen_by_index, binary->index) == TABLE_NONE) {
		table_add(&machine->seen_by_index, binary->index, 0);
		vec_push(&machine->seen, binary);
	}
	return binary;
}

static uint64_t end_of(const struct mmap_record *record)
{
	return record->start + MIN(record->length, ~record->start);
}

static void on_kernel_map(struct machine *machine, const struct mapping *mapping)
{
	const struct mmap_record *record = mapping->record;
	struct binary_identity identity = {
		.kind = BINARY_MODULE, .id = mapping->id, .address = record->start};
	struct map map = {record->start, end_of(record), 0, NULL};

	if (starts_with(mapping->path, KERNEL_NAME)) {
		identity.kind = BINARY_KERNEL;
		identity.address = record->offset;
		identity.reference =
			names_intern(machine->names, mapping->path + strlen(KERNEL_NAME));
		map.binary = machine->kernel_binary = binary_for(machine, identity, KERNEL_NAME, 0);
		map.end = map.end ?: UINT64_MAX;
		if (machine->prefetches)
			binary_prefetch(map.binary);
	} else if (*mapping->path == '/' || *mapping->path == '[') {
		identity.kernel = machine->kernel_binary;
		map.binary = binary_for(machine, identity, mapping->path, 0);
		/* Under kptr_restrict each module is listed at 0, which says nothing of where it
		 * is. */
		if (!record->start)
			return;
	} else {
		return;
	}
	maps_insert(&machine->kernel.maps, &map);
	touch(machine, &machine->kernel);
}

static void on_user_map(struct machine *machine, const struct mapping *mapping)
{
	const struct mmap_record *record = mapping->record;
	struct space *space = machine_thread(machine, record->pid, record->tid)->space;
	struct binary_identity identity = {.id = mapping->id, .inode = mapping->inode};
	struct map map = {record->start, end_of(record), record->start - record->offset, NULL};
	bool is_anonymous = path_is_anonymous(mapping->path) && !mapping->id.size;

	if (equal(mapping->path, VDSO_NAME)) {
		identity = (struct binary_identity){.kind = BINARY_VDSO,
						    .address = !(record->start >> 32)};
		map.base = record->start;
	} else if (is_anonymous || *mapping->path != '/') {
		identity = (struct binary_identity){.kind = BINARY_DATA};
		map.base = is_anonymous ? 0 : map.base;
	}
	if (!is_anonymous || !mapping->is_code)
		map.binary = binary_for(machine, identity, mapping->path, record->pid);
	space->has_jit_code |= !map.binary;
	if (map.binary && path_is_jitdump(mapping->path)) {
		space->jitdump = map.binary->is.path;
		space->jit = NULL;
	}

	const struct map *known = maps_find(&space->maps, map.start);

	/* A heap is announced again whenever it grows, and a new version empties every cache. */
	if (known && known->end >= map.end && known->binary == map.binary &&
	    known->base == map.base && map.binary && !path_is_jitdump(mapping->path))
		return;
	maps_insert(&space->maps, &map);
	touch(machine, space);
}

static void on_map(struct machine *machine, const struct record_header *header)
{
	const struct mmap2_record *second = record_as(mmap2, header);
	struct mapping mapping = {.record = record_as(mmap, header),
				  .path = record_as(mmap, header)->path,
				  .is_code = !(header->misc & MISC_MMAP_DATA)};

	if (header->type == RECORD_MMAP2) {
		mapping.path = second->path;
		mapping.is_code = second->protection & PROT_EXEC;
		if (header->misc & MISC_MMAP_BUILD_ID)
			mapping.id = build_id_from(second->build_id, second->build_id_size);
		else
			mapping.inode = second->inode;
	}
	if (record_mode(header) == MODE_KERNEL)
		on_kernel_map(machine, &mapping);
	else if (record_mode(header) != MODE_GUEST_KERNEL)
		on_user_map(machine, &mapping);
}

static void on_kernel_symbol(struct machine *machine, const struct ksymbol_record *record)
{
	struct map map = {record->address, record->address + record->length, 0, NULL};
	struct binary_identity identity = {.kind = BINARY_KERNEL_SYMBOL,
					   .address = record->address};

	if (record->flags & KSYMBOL_UNREGISTER) {
		maps_remove(&machine->kernel.maps, map.start, map.end);
	} else {
		map.binary = binary_for(machine, identity, record->name, 0);
		maps_insert(&machine->kernel.maps, &map);
	}
	touch(machine, &machine->kernel);
}

void machine_update(struct machine *machine, const struct record *record)
{
	const struct record_header *header = record->header;

	switch (header->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		on_map(machine, header);
		break;
	case RECORD_COMM:
		on_comm(machine, record_as(comm, header));
		break;
	case RECORD_FORK:
		on_fork(machine, record_as(task, header));
		break;
	case RECORD_EXIT:
		on_exit_of(machine, record_as(task, header));
		break;
	case RECORD_KSYMBOL:
		on_kernel_symbol(machine, record_as(ksymbol, header));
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
	char path[sizeof("/tmp/perf-4294967295.map")];

	if (space->has_jit_code && !space->jit) {
		snprintf(path, sizeof(path), "/tmp/perf-%u.map", space->pid);
		space->jit = binary_for(
			machine,
			(struct binary_identity){.kind = BINARY_JIT, .reference = space->jitdump},
			path, space->pid);
	}
	return (struct scene){.user = maps_share(&space->maps),
			      .kernel = maps_share(&machine->kernel.maps),
			      .comm = machine_comm(machine, thread),
			      .cgroup = cgroup,
			      .jit = space->jit,
			      .pid = space->pid};
}

void machine_destroy(struct machine *machine)
{
	vec_each(thread, &machine->threads)
		leave_space(machine, thread);
	maps_destroy(&machine->kernel.maps);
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
	table_destroy(&machine->build_ids);
}
