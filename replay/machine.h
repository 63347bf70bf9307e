/* The recorded machine, as its side band describes it: threads, address spaces and cgroups. */
#pragma once

#include "format/reader.h"
#include "replay/identities.h"
#include "replay/scene.h"

struct space {
	struct maps maps;
	uint32_t pid, index, references;
	bool has_jit_code;
	struct jit_process process;
	jit_range_vec jit_ranges;	    /* where this process has had such code */
	const struct binary *jit;	    /* once a scene or a child has needed it */
	const struct jit_heritage *bequest; /* once a child has needed it */
};

struct thread {
	uint32_t pid, tid;
	const struct name *comm; /* see machine_comm() */
	bool is_named;
	uint32_t scene; /* a hint: where the sequencer put its last */
	struct space *space;
	uint64_t exit_time; /* 0 while it lives */
};

struct machine {
	struct binaries *binaries;
	const struct meta *meta;
	struct names *names;
	const struct origin *origin; /* to be set before the first record */
	uint64_t version;	     /* the last one given out */
	bool keeps_departed;
	bool prefetches; /* kernel symbols will be wanted */

	struct table threads_by_tid, spaces_by_pid;
	VEC(struct thread) threads;
	VEC(struct space *) spaces;
	u32_vec free_threads, free_spaces;
	VEC(struct departure) departures;
	size_t departed;
	struct thread *recent;

	struct space kernel;
	const struct binary *kernel_binary;
	struct maps module_starts;	 /* from each to the next, or to the end of all addresses */
	VEC(const struct binary *) seen; /* in the order of their first maps */
	struct table seen_by_index;
	VEC(const struct name *) cgroups;
	struct table cgroups_by_id;
	struct identities identities;
};

/* Machines whose scenes go to the same resolver must have different numbers. */
void machine_open(struct machine *machine, struct binaries *binaries, const struct meta *meta,
		  uint32_t number);
/* Learns from any record but a sample. */
void machine_update(struct machine *machine, const struct record *record);
struct thread *machine_find_thread(struct machine *machine, uint32_t pid, uint32_t tid);
/* As perf names it, which for a thread that no record has named is ":TID". */
const struct name *machine_comm(struct machine *machine, struct thread *thread);
/* NULL if unknown. */
const struct name *machine_cgroup(const struct machine *machine, uint64_t id);
struct scene machine_scene(struct machine *machine, struct thread *thread,
			   const struct name *cgroup);
/* Learns what a map that a process is about to get says of its JIT. */
void machine_note_map(struct machine *machine, struct space *space, const struct map *map,
		      const char *path);
void machine_destroy(struct machine *machine);

/* After any change to its maps. */
static inline void machine_touch(struct machine *machine, struct space *space)
{
	space->maps.version = ++machine->version;
}

/* The thread is made if it is new. The pointer lasts until the next call, or update. */
static inline struct thread *machine_thread(struct machine *machine, uint32_t pid, uint32_t tid)
{
	struct thread *recent = machine->recent;

	if (likely(recent && recent->tid == tid && recent->pid == pid))
		return recent;
	return machine_find_thread(machine, pid, tid);
}

/* Would machine_scene() give the same again? */
static inline bool machine_looks_like(const struct machine *machine, const struct thread *thread,
				      const struct name *cgroup, const struct scene *scene)
{
	return scene->user.version == thread->space->maps.version && scene->comm == thread->comm &&
	       scene->kernel.version == machine->kernel.maps.version && scene->cgroup == cgroup;
}
