#include "bpf/tracer.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/object.h"

EMBED(tracer_elf, "obj/bpf/tracer.bpf.o");

/* So that a flood doesn't keep the caller from its signals and timers. */
#define CALLS_AT_ONCE 20000

struct tracer {
	struct tracer_options options;
	struct object object;
	struct mapped_array state_mapping, cpus_mapping;
	struct tracer_state *state;
	struct tracer_cpu *cpus;
	struct ring_buffer *ring;
	uint32_t calls_left;
};

static void tracer_destroy(struct tracer **tracer)
{
	tracer_close(*tracer);
}

static int hand_over(void *context, void *call, __attribute__((unused)) size_t size)
{
	struct tracer *tracer = context;

	tracer->options.on_call(tracer->options.context, call);
	return --tracer->calls_left ? 0 : -EAGAIN;
}

static struct sift_error *load(struct tracer *tracer)
{
	static const char *const always[] = {"sift_enter", "sift_exit", "sift_fork", "sift_exec",
					     "sift_mark"};
	struct tracer_constants *constants = &tracer->options.constants;
	struct object *object = &tracer->object;

	constants->pid_namespace = own_pid_namespace();
	TRY(object_open(object, tracer_elf, embedded_size(tracer_elf), constants,
			sizeof(*constants)));
	array_each(program, always)
		object_choose(object, *program);
	if (constants->lines) {
		object_choose(object, "sift_task_end");
		object_choose(object, "sift_trace_end");
	}
	object_resize(object, "cpus", possible_cpus());
	object_resize(object, "ring",
		      constants->lines ? tracer->options.ring_bytes : (uint32_t)getpagesize());
	object_resize(object, "tallies", constants->summary ? tracer->options.tallies : 1);
	TRY(object_load(object));
	TRY(mapped_array_open(&tracer->state_mapping, object_map_fd(object, "state"),
			      sizeof(*tracer->state)));
	TRY(mapped_array_open(&tracer->cpus_mapping, object_map_fd(object, "cpus"),
			      sizeof(*tracer->cpus)));
	tracer->state = tracer->state_mapping.data;
	tracer->cpus = tracer->cpus_mapping.data;
	tracer->ring = ring_buffer__new(object_map_fd(object, "ring"), hand_over, tracer, NULL);
	return tracer->ring ? NULL : error_os(errno, "can't map the buffer");
}

static struct sift_error *choose_target(struct tracer *tracer, const struct tracer_options *options)
{
	const struct object *object = &tracer->object;

	memcpy(tracer->state->rules, options->rules, sizeof(tracer->state->rules));
	vec_each(cpu, options->cpus)
		tracer->cpus[*cpu].chosen = 1;
	TRY(map_want_cgroups(object_map_fd(object, "cgroups"), options->cgroup_ids));
	return map_want_threads(object_map_fd(object, "wanted"), options->tids,
				options->task_state);
}

struct sift_error *tracer_open(struct tracer **result, const struct tracer_options *options)
{
	scoped(tracer) struct tracer *tracer = xnew(struct tracer);

	tracer->options = *options;
	TRY(load(tracer));
	TRY(choose_target(tracer, options));
	TRY(object_attach(&tracer->object));
	__atomic_store_n(&tracer->state->attached, 1, __ATOMIC_SEQ_CST);
	*result = take(tracer);
	return NULL;
}

struct sift_error *tracer_follow(struct tracer *tracer, const u32_vec *pids)
{
	TRY(map_want_processes(object_map_fd(&tracer->object, "wanted"), pids,
			       tracer->options.task_state));
	return program_mark_tasks(object_program_fd(&tracer->object, "sift_mark"),
				  &tracer->state->changed);
}

void tracer_start(struct tracer *tracer)
{
	__atomic_store_n(&tracer->state->running, 1, __ATOMIC_SEQ_CST);
}

bool tracer_read_calls(struct tracer *tracer)
{
	tracer->calls_left = CALLS_AT_ONCE;
	ring_buffer__consume(tracer->ring);
	return !tracer->calls_left;
}

/* Returns when every run of a program that began before it has ended. */
static void wait_for_programs(void)
{
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) < 0)
		usleep(20000);
}

struct sift_error *tracer_read_tallies(struct tracer *tracer)
{
	uint16_t epoch = (uint16_t)__atomic_fetch_add(&tracer->state->epoch, 1, __ATOMIC_SEQ_CST);
	scoped(memory) struct tally_key *keys = xcalloc(tracer->options.tallies, sizeof(*keys));
	scoped(memory) struct call_tally *tallies =
		xcalloc(tracer->options.tallies, sizeof(*tallies));
	int map = object_map_fd(&tracer->object, "tallies");
	uint32_t count = tracer->options.tallies, position;

	if (tracer->state->running)
		wait_for_programs();
	if (bpf_map_lookup_batch(map, NULL, &position, keys, tallies, &count, NULL) &&
	    errno != ENOENT)
		return error_os(errno, "can't read the summary from the kernel");
	for (uint32_t i = 0; i < count; i++) {
		if (keys[i].epoch != epoch)
			continue;
		tracer->options.on_tally(tracer->options.context, &keys[i], &tallies[i]);
		if (tracer->state->running)
			bpf_map_delete_elem(map, &keys[i]);
	}
	return NULL;
}

struct sift_error *tracer_stop(struct tracer *tracer)
{
	__atomic_store_n(&tracer->state->running, 0, __ATOMIC_SEQ_CST);
	wait_for_programs();
	if (!tracer->options.constants.lines)
		return NULL;
	while (tracer_read_calls(tracer))
		continue;
	return program_visit_tasks(object_program_fd(&tracer->object, "sift_trace_end"));
}

struct tracer_ledger tracer_ledger(const struct tracer *tracer)
{
	const struct tracer_constants *constants = &tracer->options.constants;
	uint64_t missed = object_missed_runs(&tracer->object);
	struct tracer_ledger ledger = {0, missed * constants->lines, missed * constants->summary,
				       tracer->state->missed_tasks};

	for (size_t i = 0; i < tracer->cpus_mapping.size / sizeof(*tracer->cpus); i++) {
		ledger.filtered += tracer->cpus[i].filtered;
		ledger.lost_lines += tracer->cpus[i].lost_lines;
		ledger.lost_counts += tracer->cpus[i].lost_counts;
	}
	return ledger;
}

void tracer_close(struct tracer *tracer)
{
	if (!tracer)
		return;
	ring_buffer__free(tracer->ring);
	mapped_array_destroy(&tracer->state_mapping);
	mapped_array_destroy(&tracer->cpus_mapping);
	object_destroy(&tracer->object);
	free(tracer);
}
