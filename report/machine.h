/* The recorded machine, as its side-band records describe it: threads, address spaces and cgroups.
 */
#pragma once

#include "format/reader.h"
#include "report/maps.h"

struct space {
	struct maps maps;
	uint64_t version; /* no two states of any spaces that differ have the same */
	uint32_t pid, index, references;
	struct binary *jit;
};

struct thread {
	uint32_t pid, tid;
	const struct name *comm; /* see machine_comm() */
	bool is_named;
	struct space *space;
	uint64_t exit_time; /* 0 while it lives */
};

struct machine {
	struct binaries *binaries;
	const struct meta *meta;
	const struct origin *origin;
	uint64_t *versions; /* the last one given out */
	bool prefetches;    /* kernel symbols will be wanted */

	struct table threads_by_tid, spaces_by_pid;
	VEC(struct thread) threads;
	VEC(struct space *) spaces;
	u32_vec free_threads, free_spaces;
	VEC(struct departure) departures;
	size_t departed;
	struct thread *recent;

	struct space kernel;
	struct binary *kernel_binary;
	struct table cgroups;	/* id -> name */
	struct table build_ids; /* path -> offset in the feature */
	size_t build_ids_indexed;
};

/* Learns from any record but a sample. */
void machine_update(struct machine *machine, const struct record *record);
struct thread *machine_find_thread(struct machine *machine, uint32_t pid, uint32_t tid);
/* As perf names it, which for a thread that no record has named is ":TID". */
const struct name *machine_comm(struct machine *machine, struct thread *thread);
/* NULL if unknown. */
const struct name *machine_cgroup(const struct machine *machine, uint64_t id);
struct binary *machine_jit(struct machine *machine, struct space *space);
void machine_destroy(struct machine *machine);

/* The thread is made if it is new. The pointer lasts until the next call, or update. */
static inline struct thread *machine_thread(struct machine *machine, uint32_t pid, uint32_t tid)
{
	struct thread *recent = machine->recent;

	if (likely(recent && recent->tid == tid && recent->pid == pid))
		return recent;
	return machine_find_thread(machine, pid, tid);
}
