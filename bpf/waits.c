#include "bpf/waits.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/object.h"

EMBED(waits_elf, "obj/bpf/waits.bpf.o");

/* A thread that switches just then is visited again, and so are those that found the ring full. */
#define MOST_VISITS 64

struct kernel_waits {
	struct kernel_waits_options options;
	struct object object;
	struct mapped_array state_mapping, tallies_mapping;
	struct waits_state *state;
	struct ring_buffer *ring;
	uint64_t bytes_left; /* of this read, which a flood would else keep from ending */
	uint32_t epochs;
};

static void kernel_waits_destroy(struct kernel_waits **waits)
{
	kernel_waits_close(*waits);
}

static int hand_over(void *context, void *news, size_t size)
{
	struct kernel_waits *waits = context;

	waits->options.hear(waits->options.context, news);
	waits->bytes_left = excess(waits->bytes_left, size);
	return waits->bytes_left ? 0 : -EAGAIN;
}

static struct sift_error *load(struct kernel_waits *waits)
{
	static const char *const programs[] = {"sift_switch", "sift_waking",	  "sift_birth",
					       "sift_death",  "sift_new_program", "sift_enrol",
					       "sift_visit"};
	struct waits_constants *constants = &waits->options.constants;
	struct object *object = &waits->object;

	constants->pid_namespace = own_pid_namespace();
	TRY(object_open(object, waits_elf, embedded_size(waits_elf), constants,
			sizeof(*constants)));
	if (constants->user_stacks == USER_STACKS_BY_TABLES)
		TRY(kernel_unwinder_serve(waits->options.unwinder, object,
					  waits->options.unwound_frames));
	array_each(program, programs)
		object_choose(object, *program);
	object_resize(object, "cpus", possible_cpus());
	object_resize(object, "letters", possible_cpus() + 1);
	object_resize(object, "tallies", possible_cpus() * TALLIES_PER_CPU);
	object_resize(object, "ring", (uint32_t)constants->ring_bytes);
	TRY(object_load(object));
	TRY(mapped_array_open(&waits->state_mapping, object_map_fd(object, "state"),
			      sizeof(*waits->state)));
	TRY(mapped_array_open(&waits->tallies_mapping, object_map_fd(object, "tallies"),
			      sizeof(struct wait_tally)));
	waits->state = waits->state_mapping.data;
	waits->ring = ring_buffer__new(object_map_fd(object, "ring"), hand_over, waits, NULL);
	return waits->ring ? NULL : error_os(errno, "can't map the buffer of waits");
}

static struct sift_error *choose_target(struct kernel_waits *waits)
{
	const struct kernel_waits_options *options = &waits->options;
	const struct object *object = &waits->object;

	for (uint32_t call = 0; call < NUMBERED_CALLS; call++)
		waits->state->takes_file[call] = options->takes_file(call);
	vec_each(cpu, options->cpus)
		if (bpf_map_update_elem(object_map_fd(object, "cpus"), cpu, &(uint32_t){1},
					BPF_ANY))
			return error_os(errno, "can't follow the waits on CPU %u", *cpu);
	TRY(map_want_cgroups(object_map_fd(object, "cgroups"), options->cgroup_ids));
	return map_want_threads(object_map_fd(object, "wanted"), options->tids, options->role);
}

struct sift_error *kernel_waits_open(struct kernel_waits **result,
				     const struct kernel_waits_options *options)
{
	scoped(kernel_waits) struct kernel_waits *waits = xnew(struct kernel_waits);

	waits->options = *options;
	TRY(load(waits));
	TRY(choose_target(waits));
	TRY(object_attach(&waits->object));
	*result = take(waits);
	return NULL;
}

struct sift_error *kernel_waits_follow(struct kernel_waits *waits, const u32_vec *pids)
{
	TRY(map_want_processes(object_map_fd(&waits->object, "wanted"), pids, waits->options.role));
	return program_mark_tasks(object_program_fd(&waits->object, "sift_enrol"),
				  &waits->state->changed);
}

struct sift_error *kernel_waits_start(struct kernel_waits *waits)
{
	__atomic_store_n(&waits->state->epoch, ++waits->epochs, __ATOMIC_SEQ_CST);
	return kernel_waits_cut(waits);
}

struct sift_error *kernel_waits_cut(struct kernel_waits *waits)
{
	struct waits_state *state = waits->state;
	int visits = 0;

	state->cut++;
	do {
		kernel_waits_read(waits);
		__atomic_store_n(&state->changed, 0, __ATOMIC_SEQ_CST);
		TRY(program_visit_tasks(object_program_fd(&waits->object, "sift_visit")));
	} while (__atomic_load_n(&state->changed, __ATOMIC_SEQ_CST) && ++visits < MOST_VISITS);
	return NULL;
}

void kernel_waits_stop(struct kernel_waits *waits)
{
	__atomic_store_n(&waits->state->epoch, 0, __ATOMIC_SEQ_CST);
}

int kernel_waits_fd(const struct kernel_waits *waits)
{
	return object_map_fd(&waits->object, "ring");
}

void kernel_waits_read(struct kernel_waits *waits)
{
	waits->bytes_left = waits->options.constants.ring_bytes;
	ring_buffer__consume(waits->ring);
}

static struct tally_part read_part(const struct tally_part *part)
{
	const uint64_t count = __atomic_load_n(&part->count, __ATOMIC_ACQUIRE);

	return (struct tally_part){count, __atomic_load_n(&part->ns, __ATOMIC_ACQUIRE)};
}

struct wait_tally kernel_waits_tally(const struct kernel_waits *waits, uint32_t index)
{
	const struct wait_tally *live =
		(const struct wait_tally *)waits->tallies_mapping.data + index;
	struct wait_tally tally = {.generation =
					   __atomic_load_n(&live->generation, __ATOMIC_ACQUIRE)};

	tally.runnable = read_part(&live->runnable);
	tally.blocked = read_part(&live->blocked);
	tally.last_ns = __atomic_load_n(&live->last_ns, __ATOMIC_ACQUIRE);
	if (tally.generation != __atomic_load_n(&live->generation, __ATOMIC_ACQUIRE))
		tally.generation = 0;
	return tally;
}

struct waits_loss kernel_waits_loss(const struct kernel_waits *waits)
{
	const volatile struct waits_state *state = waits->state;

	return (struct waits_loss){state->lost, state->lost_ns, state->lost_wakers,
				   state->missed_tasks};
}

void kernel_waits_close(struct kernel_waits *waits)
{
	if (!waits)
		return;
	ring_buffer__free(waits->ring);
	mapped_array_destroy(&waits->state_mapping);
	mapped_array_destroy(&waits->tallies_mapping);
	object_destroy(&waits->object);
	free(waits);
}
