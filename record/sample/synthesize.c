#include "record/sample/synthesize.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "format/identity.h"
#include "record/sample/objects/moved_text.h"
#include "record/target/proc.h"

void synthesize_record(const struct synthesis *synthesis, const struct record_header *fixed,
		       size_t size, const char *text)
{
	size_t start = bytes_begin_record(synthesis->out, fixed, size);

	if (text)
		bytes_text(synthesis->out, text);
	trailer_end_record(synthesis->out, start, &synthesis->side_band->attr.is,
			   &(struct sample){.id = event_first_id(synthesis->side_band)});
}

void synthesize_map(const struct synthesis *synthesis, const struct code_map *map)
{
	struct mmap2_record record = {
		.header = {RECORD_MMAP2,
			   MODE_USER | (map->protection & PROT_EXEC ? 0 : MISC_MMAP_DATA), 0},
		.pid = map->pid,
		.tid = map->pid,
		.start = map->start,
		.length = map->length,
		.offset = map->offset,
		.protection = map->protection,
		.flags = map->flags};

	if (map->id.size) {
		record.header.misc |= MISC_MMAP_BUILD_ID;
		record.build_id_size = map->id.size;
		memcpy(record.build_id, map->id.bytes, sizeof(map->id.bytes));
	} else {
		record.major = map->major;
		record.minor = map->minor;
		record.inode = map->inode;
	}

	const size_t start = bytes_begin_record(synthesis->out, &record.header, sizeof(record));
	const uint32_t pid = map->time ? map->pid : 0;

	bytes_text(synthesis->out, map->path);
	trailer_end_record(synthesis->out, start, &synthesis->side_band->attr.is,
			   &(struct sample){.id = event_first_id(synthesis->side_band),
					    .time = map->time,
					    .pid = pid,
					    .tid = pid});
}

/* Through a thread, because a leader that has exited shows no maps. */
static bool add_maps(const struct synthesis *synthesis, uint32_t pid, uint32_t tid)
{
	scoped(memory) char *text = read_setting("/proc/%u/maps", tid);
	scoped(memory) code_map_vec maps = {};

	code_maps_parse(text, pid, &maps);
	moved_text_restore(&maps);
	vec_each(map, &maps) {
		if (map->protection & PROT_EXEC)
			objects_add_map(synthesis->objects, synthesis, map);
		if (map->protection & PROT_EXEC || synthesis->side_band->attr.is.mmap_data)
			synthesize_map(synthesis, map);
	}
	return maps.count != 0;
}

static bool has_jit_code(uint32_t pid)
{
	scoped(memory) char *text = read_setting("/proc/%u/maps", pid);
	scoped(memory) code_map_vec maps = {};

	code_maps_parse(text, pid, &maps);
	vec_each(map, &maps)
		if (map->protection & PROT_EXEC && path_is_anonymous(map->path))
			return true;
	return false;
}

static void add_process(const struct synthesis *synthesis, struct table *added, uint32_t pid);

/*
 * By when a process began, a reader tells its JIT map from that of an earlier one with its pid. If
 * it has its parent's JIT code, whose names are in the parent's map, the fork is told as a real
 * one.
 */
static void add_birth(const struct synthesis *synthesis, struct table *added, uint32_t pid)
{
	const uint64_t now = clock_ns(synthesis->side_band->attr.is.clockid);
	struct task_status status;
	uint64_t age_ns;

	if (!process_age((pid_t)pid, &age_ns) || !proc_status((pid_t)pid, &status))
		return;

	const bool inherits = process_is_fork_of_parent((pid_t)pid) && has_jit_code(pid);
	const struct task_record fork = {.header = {RECORD_FORK, inherits ? 0 : MISC_FORK_EXEC, 0},
					 .pid = pid,
					 .parent_pid = (uint32_t)status.parent,
					 .tid = pid,
					 .parent_tid = (uint32_t)status.parent,
					 .time = excess(now, age_ns)};

	if (inherits)
		add_process(synthesis, added, fork.parent_pid);
	synthesize_record(synthesis, &fork.header, sizeof(fork), NULL);
}

static void add_process(const struct synthesis *synthesis, struct table *added, uint32_t pid)
{
	scoped(memory) u32_vec tids = {};
	bool has_maps = synthesis->left_out & SYNTHESIZE_MAPS;

	if (table_get(added, pid) != TABLE_NONE)
		return;
	table_add(added, pid, 0);
	add_birth(synthesis, added, pid);
	proc_threads((pid_t)pid, &tids);
	vec_each(tid, &tids) {
		scoped(memory) char *name = read_setting("/proc/%u/task/%u/comm", pid, *tid);
		struct comm_record comm = {{.type = RECORD_COMM}, pid, *tid};

		if (!name)
			continue;
		synthesize_record(synthesis, &comm.header, sizeof(comm), name);
		has_maps = has_maps || add_maps(synthesis, pid, *tid);
	}
}

static bool belongs(const struct target *target, const struct family *family, uint32_t pid)
{
	struct task_status status;

	/* In a later file of --switch-output, children have been followed too. */
	return target->kind == TARGET_CPUS || family_has(family, pid) ||
	       (proc_status((pid_t)pid, &status) &&
		(family_has(family, (uint32_t)status.parent) ||
		 (target->has_user && status.uid == target->user)));
}

void synthesize_tasks(const struct synthesis *synthesis, const struct target *target,
		      const struct family *family)
{
	scoped(memory) u32_vec pids = {};
	scoped(table) struct table added = {};
	struct build_id vdso = build_id_of_vdso();
	struct task_status status;

	objects_note_id(synthesis->objects, VDSO_NAME, &vdso, MODE_USER);
	if (target->kind == TARGET_COMMAND && !target->workload.started) {
		struct comm_record comm = {{.type = RECORD_COMM},
					   (uint32_t)target->workload.pid,
					   (uint32_t)target->workload.pid};

		synthesize_record(synthesis, &comm.header, sizeof(comm), "perfsift-exec");
		return;
	}
	if (synthesis->left_out & SYNTHESIZE_TASKS)
		return;
	if (succeeded(proc_require_own()))
		proc_processes(&pids);
	vec_each(pid, &pids)
		if (belongs(target, family, *pid))
			add_process(synthesis, &added, *pid);
	vec_each(tid, &target->tids)
		if (proc_status((pid_t)*tid, &status))
			add_process(synthesis, &added, (uint32_t)status.pid);
}

void synthesize_cgroups(const struct synthesis *synthesis)
{
	scoped(cgroup_root) struct cgroup_root root = {};
	scoped(cgroups) cgroup_vec cgroups = {};

	if (succeeded(cgroup_root_find(&root)))
		cgroup_list(&root, &cgroups);
	vec_each(cgroup, &cgroups) {
		struct cgroup_record record = {{.type = RECORD_CGROUP}, cgroup->id};

		synthesize_record(synthesis, &record.header, sizeof(record), cgroup->name);
	}
}
