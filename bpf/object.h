/* What every loader does with libbpf. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/error.h"
#include "base/vec.h"

struct object {
	struct bpf_object *bpf;
	VEC(struct bpf_link *) links;
};

/* `constants`, if any, becomes the object's one read-only variable. No program is chosen yet. */
MUST_USE struct sift_error *object_open(struct object *object, const char *elf, size_t elf_size,
					const void *constants, size_t constants_size);
MUST_USE struct sift_error *object_set_constants(struct object *object, const char *section,
						 const void *constants, size_t size);
struct bpf_program *object_choose(struct object *object, const char *program);
void object_resize(struct object *object, const char *map, uint32_t entries);
MUST_USE struct sift_error *object_load(struct object *object);
/* Attaches every chosen program to the hook that its section names. */
MUST_USE struct sift_error *object_attach(struct object *object);
int object_map_fd(const struct object *object, const char *map);
int object_program_fd(const struct object *object, const char *program);
/* Runs that the kernel skipped because the program was already running on that CPU. */
uint64_t object_missed_runs(const struct object *object);
void object_destroy(struct object *object);

/* Runs an iter/task program once on every task of our pid namespace. */
MUST_USE struct sift_error *program_visit_tasks(int program_fd);
/* The same until a pass changes nothing, since one may miss a task that is born during it. */
MUST_USE struct sift_error *program_mark_tasks(int program_fd, uint32_t *changed);
/* Fills a map of wanted.h. */
MUST_USE struct sift_error *map_want_processes(int map_fd, const u32_vec *pids, uint32_t value);
MUST_USE struct sift_error *map_want_threads(int map_fd, const u32_vec *tids, uint32_t value);
/* Fills a CGROUPS_MAP. */
MUST_USE struct sift_error *map_want_cgroups(int map_fd, const u64_vec *ids);
/* Runs a raw_tp program on a CPU until its result, an enum flush_result, is not FLUSH_AGAIN. */
MUST_USE struct sift_error *program_run_on_cpu(int program_fd, uint32_t cpu,
					       const uint64_t *arguments, uint32_t arguments_size,
					       uint32_t *result);

/* The values of an array map, read and written without a system call. */
struct mapped_array {
	void *data;
	size_t size;
};

/* Fails if the map is not an array of values of `value_size`. */
MUST_USE struct sift_error *mapped_array_open(struct mapped_array *mapping, int map_fd,
					      size_t value_size);
void mapped_array_destroy(struct mapped_array *mapping);

uint32_t possible_cpus(void);
/* The inode of our own pid namespace, by which BPF programs know it. */
uint32_t own_pid_namespace(void);
