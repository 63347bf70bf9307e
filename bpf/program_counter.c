#include "bpf/program_counter.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/counter.h"
#include "bpf/program_info.h"

EMBED(program_counter_elf, "obj/bpf/program_counter.bpf.o");

struct program_counter {
	struct object object;
	struct mapped_array totals;
};

static void program_counter_destroy(struct program_counter **counter)
{
	program_counter_close(*counter);
}

static struct sift_error *open_object(struct object *object, bool pinned)
{
	TRY(counter_object_open(object, program_counter_elf, embedded_size(program_counter_elf),
				NULL, 0, pinned));
	object_resize(object, "events", possible_cpus());
	object_resize(object, "totals", possible_cpus());
	return NULL;
}

static struct sift_error *hook(struct object *object, int program_fd, const char *function)
{
	int status = bpf_program__set_attach_target(object_choose(object, "sift_entry"), program_fd,
						    function)
			     ?: bpf_program__set_attach_target(object_choose(object, "sift_exit"),
							       program_fd, function);
	scoped(error) struct sift_error *error =
		status ? error_os(-status, "can't find its function") : object_load(object) ?: object_attach(object);

	return error ? error_new("this kernel refuses fentry and fexit programs on '%s': %s. -b "
				 "needs one that takes them, as Debian's do. Older kernels can't "
				 "hook a program of the tracing type",
				 function, strerror(error->errnum))
		     : NULL;
}

struct sift_error *program_counter_open(struct program_counter **result, uint32_t program_id,
					const struct leader *leader, bool pinned)
{
	scoped(program_counter) struct program_counter *counter = xnew(struct program_counter);
	scoped(program_info) struct program_info program = {};
	scoped(fd) int fd = bpf_prog_get_fd_by_id(program_id);

	if (fd < 0 && errno == ENOENT)
		return error_new("there is no BPF program %u. 'bpftool prog' lists them",
				 program_id);
	if (fd < 0 || !program_info_read(&program, fd))
		return error_os(errno, "can't open the BPF program %u", program_id);
	if (!program.btf)
		return error_new(
			"the BPF program %u has no BTF, which fentry needs. Build it with -g",
			program_id);
	TRY(open_object(&counter->object, pinned));
	if (bpf_map__reuse_fd(bpf_object__find_map_by_name(counter->object.bpf, "events"),
			      leader_events_fd(leader)))
		return error_os(errno, "can't use the shared counter");
	TRY(hook(&counter->object, fd, program_info_name(&program, 0)));
	TRY(mapped_array_open(&counter->totals, object_map_fd(&counter->object, "totals"),
			      sizeof(struct count)));
	*result = take(counter);
	return NULL;
}

struct count program_counter_total(const struct program_counter *counter, uint32_t cpu)
{
	const struct count *totals = counter->totals.data;

	return totals[cpu];
}

void program_counter_close(struct program_counter *counter)
{
	if (!counter)
		return;
	mapped_array_destroy(&counter->totals);
	object_destroy(&counter->object);
	free(counter);
}

struct sift_error *program_counter_probe(void)
{
	scoped(object) struct object target = {};
	scoped(object) struct object hooks = {};
	bool pinned = counter_must_be_pinned();

	TRY(open_object(&target, pinned));
	object_choose(&target, "sift_nothing");
	TRY(object_load(&target));
	TRY(open_object(&hooks, pinned));
	return hook(&hooks, object_program_fd(&target, "sift_nothing"), "sift_nothing");
}
