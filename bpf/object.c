#include "bpf/object.h"

#include "base/cleanup.h"
#include "bpf/count.h"
#include "bpf/wanted.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct sift_error *object_open(struct object *object, const char *elf, size_t elf_size,
			       const void *constants, size_t constants_size)
{
	struct bpf_program *program;

	object->bpf = bpf_object__open_mem(elf, elf_size, NULL);
	if (!object->bpf)
		return error_os(errno, "can't open a BPF program");
	bpf_object__for_each_program(program, object->bpf)
		bpf_program__set_autoload(program, false);
	return constants ? object_set_constants(object, ".rodata", constants, constants_size)
			 : NULL;
}

struct sift_error *object_set_constants(struct object *object, const char *section,
					const void *constants, size_t size)
{
	int status = bpf_map__set_initial_value(bpf_object__find_map_by_name(object->bpf, section),
						constants, size);

	return status ? error_os(-status, "can't configure a BPF program") : NULL;
}

struct bpf_program *object_choose(struct object *object, const char *program)
{
	struct bpf_program *found = bpf_object__find_program_by_name(object->bpf, program);

	bpf_program__set_autoload(found, true);
	return found;
}

void object_resize(struct object *object, const char *map, uint32_t entries)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object->bpf, map), entries);
}

struct sift_error *object_load(struct object *object)
{
	int status = bpf_object__load(object->bpf);

	return status ? error_os(-status, "the kernel refused the BPF program") : NULL;
}

struct sift_error *object_attach(struct object *object)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object->bpf) {
		if (!bpf_program__autoload(program) ||
		    bpf_program__expected_attach_type(program) == BPF_TRACE_ITER ||
		    !strchr(bpf_program__section_name(program), '/'))
			continue;

		struct bpf_link *link = bpf_program__attach(program);

		if (!link)
			return error_os(errno, "can't attach the BPF program to %s",
					bpf_program__section_name(program));
		vec_push(&object->links, link);
	}
	return NULL;
}

static void object_detach(struct object *object)
{
	vec_each(link, &object->links)
		bpf_link__destroy(*link);
	vec_free(&object->links);
}

int object_map_fd(const struct object *object, const char *map)
{
	return bpf_object__find_map_fd_by_name(object->bpf, map);
}

int object_program_fd(const struct object *object, const char *program)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object->bpf, program));
}

uint64_t object_missed_runs(const struct object *object)
{
	struct bpf_program *program;
	uint64_t missed = 0;

	bpf_object__for_each_program(program, object->bpf) {
		struct bpf_prog_info info = {};
		uint32_t size = sizeof(info);

		if (bpf_program__autoload(program) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			missed += info.recursion_misses;
	}
	return missed;
}

void object_destroy(struct object *object)
{
	object_detach(object);
	bpf_object__close(object->bpf);
	object->bpf = NULL;
}

struct sift_error *program_visit_tasks(int program_fd)
{
	scoped(fd) int link = bpf_link_create(program_fd, 0, BPF_TRACE_ITER, NULL);
	scoped(fd) int visit = link < 0 ? -1 : bpf_iter_create(link);
	char nothing;

	while (visit < 0 || read(visit, &nothing, sizeof(nothing)) < 0)
		if (visit < 0 || (errno != EAGAIN && errno != EINTR))
			return error_os(errno, "can't run a BPF program over the tasks");
	return NULL;
}

struct sift_error *program_mark_tasks(int program_fd, uint32_t *changed)
{
	/* In a storm of forks, some pass always finds a child that its parent's hook has not yet
	 * seen. */
	const int most_passes = 16;

	for (int pass = 0;
	     pass < most_passes && (!pass || __atomic_load_n(changed, __ATOMIC_SEQ_CST)); pass++) {
		__atomic_store_n(changed, 0, __ATOMIC_SEQ_CST);
		TRY(program_visit_tasks(program_fd));
	}
	return NULL;
}

static struct sift_error *want(int map_fd, const u32_vec *ids, uint32_t flag, uint32_t value)
{
	vec_each(id, ids)
		if (bpf_map_update_elem(map_fd, &(uint32_t){*id | flag}, &value, BPF_ANY))
			return error_new(
				"the map of tasks is full: it has room for %d. Choose fewer",
				WANTED_ENTRIES);
	return NULL;
}

struct sift_error *map_want_processes(int map_fd, const u32_vec *pids, uint32_t value)
{
	return want(map_fd, pids, WANTED_PROCESS, value);
}

struct sift_error *map_want_threads(int map_fd, const u32_vec *tids, uint32_t value)
{
	return want(map_fd, tids, 0, value);
}

struct sift_error *map_want_cgroups(int map_fd, const u64_vec *ids)
{
	vec_each(id, ids)
		if (bpf_map_update_elem(map_fd, id, &(uint32_t){1}, BPF_ANY))
			return error_os(errno, "the map of cgroups is full");
	return NULL;
}

struct sift_error *program_run_on_cpu(int program_fd, uint32_t cpu, const uint64_t *arguments,
				      uint32_t arguments_size, uint32_t *result)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = arguments_size,
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	for (;; usleep(10)) {
		if (bpf_prog_test_run_opts(program_fd, &run))
			return error_os(errno, "can't run a BPF program on CPU %u", cpu);
		*result = run.retval;
		if (*result != FLUSH_AGAIN)
			return NULL;
	}
}

struct sift_error *mapped_array_open(struct mapped_array *mapping, int map_fd, size_t value_size)
{
	struct bpf_map_info info = {};
	uint32_t info_size = sizeof(info);

	if (bpf_obj_get_info_by_fd(map_fd, &info, &info_size))
		return error_os(errno, "can't inspect a BPF map");
	if (info.type != BPF_MAP_TYPE_ARRAY || info.value_size != value_size)
		return error_new("the BPF map '%s' has another layout", info.name);

	size_t size = (size_t)info.max_entries * value_size;
	void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);

	if (data == MAP_FAILED)
		return error_os(errno, "can't map the BPF map '%s'", info.name);
	*mapping = (struct mapped_array){data, size};
	return NULL;
}

void mapped_array_destroy(struct mapped_array *mapping)
{
	if (mapping->data)
		munmap(mapping->data, mapping->size);
	*mapping = (struct mapped_array){};
}

uint32_t possible_cpus(void)
{
	int count = libbpf_num_possible_cpus();

	return (uint32_t)(count > 0 ? count : sysconf(_SC_NPROCESSORS_CONF));
}

uint32_t own_pid_namespace(void)
{
	const uint32_t initial_namespace = 0xeffffffc;
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? initial_namespace : (uint32_t)status.st_ino;
}
