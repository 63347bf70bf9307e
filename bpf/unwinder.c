#include "bpf/unwinder.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/object.h"

EMBED(unwinder_elf, "obj/bpf/unwinder.bpf.o");

struct kernel_unwinder {
	VEC(struct object) objects; /* the first has the maps that all use */
	int tables_fd, identify_fd;
	struct ring_buffer *requests;
	VEC(struct table_request) unserved; /* the latest last */
};

/* The main stack is at the top of user space, and signatures take the bits above that. */
static uint64_t address_mask(void)
{
#if defined(__aarch64__)
	return UINT64_MAX >> __builtin_clzll((uintptr_t)program_invocation_name);
#else
	return UINT64_MAX;
#endif
}

static int take_request(void *context, void *data, size_t size)
{
	struct kernel_unwinder *unwinder = context;

	if (size == sizeof(struct table_request))
		vec_push(&unwinder->unserved, *(const struct table_request *)data);
	return 0;
}

static struct sift_error *share_map(struct object *object, const struct object *first,
				    const char *name)
{
	if (bpf_map__reuse_fd(bpf_object__find_map_by_name(object->bpf, name),
			      object_map_fd(first, name)))
		return error_os(errno, "can't share the unwind tables");
	return NULL;
}

struct sift_error *kernel_unwinder_serve(const struct kernel_unwinder *unwinder,
					 struct object *object, uint32_t max_frames)
{
	static const char *const shared[] = {"tables", "requests", "asked"};
	const struct unwinder_constants constants = {address_mask(), max_frames,
						     own_pid_namespace()};
	const uint64_t page_bytes = (uint64_t)getpagesize();

	TRY(object_set_constants(object, ".rodata.unwinder", &constants, sizeof(constants)));
	TRY(object_set_constants(object, ".rodata.pages", &page_bytes, sizeof(page_bytes)));
	object_resize(object, "walks", possible_cpus());
	array_each(name, shared)
		if (unwinder->objects.count)
			TRY(share_map(object, unwinder->objects.items, *name));
	return NULL;
}

static struct sift_error *load(struct object *object, const struct kernel_unwinder *unwinder,
			       uint32_t max_frames)
{
	TRY(object_open(object, unwinder_elf, embedded_size(unwinder_elf), NULL, 0));
	TRY(kernel_unwinder_serve(unwinder, object, max_frames));
	object_choose(object, "sift_unwind");
	object_resize(object, "outputs", possible_cpus());
	if (unwinder->objects.count)
		TRY(share_map(object, unwinder->objects.items, "walks"));
	else
		object_choose(object, "sift_identify");
	return object_load(object);
}

struct sift_error *kernel_unwinder_load(struct kernel_unwinder **unwinder, uint32_t max_frames,
					int *program_fd)
{
	struct kernel_unwinder *own = *unwinder = *unwinder ?: xnew(struct kernel_unwinder);
	scoped(object) struct object object = {};

	TRY(load(&object, own, max_frames));
	if (!own->objects.count) {
		own->tables_fd = object_map_fd(&object, "tables");
		own->identify_fd = object_program_fd(&object, "sift_identify");
		own->requests = ring_buffer__new(object_map_fd(&object, "requests"), take_request,
						 own, NULL);
		if (!own->requests)
			return error_os(errno, "can't listen to the BPF program");
	}
	*program_fd = object_program_fd(&object, "sift_unwind");
	vec_push(&own->objects, object);
	object = (struct object){};
	return NULL;
}

bool kernel_unwinder_is_loaded(const struct kernel_unwinder *unwinder)
{
	return unwinder->objects.count;
}

struct sift_error *kernel_unwinder_connect(struct kernel_unwinder *unwinder, int program_fd,
					   uint32_t cpu, int event_fd)
{
	vec_each(object, &unwinder->objects)
		if (object_program_fd(object, "sift_unwind") == program_fd &&
		    bpf_map_update_elem(object_map_fd(object, "outputs"), &cpu, &event_fd, BPF_ANY))
			return error_os(errno, "can't give the unwinder its buffer of CPU %u", cpu);
	return NULL;
}

int kernel_unwinder_requests_fd(const struct kernel_unwinder *unwinder)
{
	return ring_buffer__epoll_fd(unwinder->requests);
}

/* The latest first, as its process is the likeliest to be alive. */
bool kernel_unwinder_next_request(struct kernel_unwinder *unwinder, struct table_request *request)
{
	if (!unwinder->unserved.count)
		ring_buffer__consume(unwinder->requests);
	if (!unwinder->unserved.count)
		return false;
	*request = unwinder->unserved.items[--unwinder->unserved.count];
	return true;
}

/* What stat() tells of a file is not what the kernel's map has, in an overlay or on btrfs. */
bool kernel_unwinder_identifies(const struct kernel_unwinder *unwinder, int fd, uint64_t identity)
{
	/* Our other threads may be changing our maps just then. */
	const int tries = 3;
	void *mapped = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	const uint64_t arguments[] = {(uintptr_t)mapped, identity};
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = arguments, .ctx_size_in = sizeof(arguments));

	if (mapped == MAP_FAILED)
		return false;
	for (int i = 0; i < tries && !run.retval; i++)
		bpf_prog_test_run_opts(unwinder->identify_fd, &run);
	munmap(mapped, 1);
	return run.retval;
}

struct sift_error *kernel_unwinder_add(const struct kernel_unwinder *unwinder, uint64_t identity,
				       const union table_cell *cells, size_t count)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_INNER_MAP | BPF_F_MMAPABLE);
	scoped(fd) int table = bpf_map_create(BPF_MAP_TYPE_ARRAY, "sift_table", sizeof(uint32_t),
					      sizeof(*cells), (uint32_t)count, &options);
	struct mapped_array mapping;

	if (table < 0)
		return error_os(errno, "can't make an unwind table");
	TRY(mapped_array_open(&mapping, table, sizeof(*cells)));
	memcpy(mapping.data, cells, mapping.size);
	mapped_array_destroy(&mapping);
	if (bpf_map_update_elem(unwinder->tables_fd, &identity, &table, BPF_ANY))
		return error_os(errno, "can't add an unwind table");
	return NULL;
}

void kernel_unwinder_remove(const struct kernel_unwinder *unwinder, uint64_t identity)
{
	bpf_map_delete_elem(unwinder->tables_fd, &identity);
}

void kernel_unwinder_close(struct kernel_unwinder *unwinder)
{
	if (!unwinder)
		return;
	ring_buffer__free(unwinder->requests);
	vec_each(object, &unwinder->objects)
		object_destroy(object);
	vec_free(&unwinder->objects);
	vec_free(&unwinder->unserved);
	free(unwinder);
}
