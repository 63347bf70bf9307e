#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/filter_instance.h"

EMBED(filter_elf, "obj/bpf/filter.bpf.o");

#define ALL_FIELDS (FIELD_BIT(FIELD_COUNT) - 1)
#define PLAIN_FIELDS                                                                               \
	(FIELD_BIT(FIELD_IP) | FIELD_BIT(FIELD_PID) | FIELD_BIT(FIELD_TID) |                       \
	 FIELD_BIT(FIELD_CPU) | FIELD_BIT(FIELD_TIME) | FIELD_BIT(FIELD_ADDR) |                    \
	 FIELD_BIT(FIELD_PERIOD) | FIELD_BIT(FIELD_CGROUP) | FIELD_BIT(FIELD_UID) |                \
	 FIELD_BIT(FIELD_GID) | FIELD_BIT(FIELD_COMM_HEAD) | FIELD_BIT(FIELD_COMM_TAIL))
/* So that no two CPUs write to one cache line. */
#define COUNTERS_PER_LINE (64 / sizeof(struct filter_counter))

struct kernel_filter *filter_instance_new(void)
{
	struct kernel_filter *instance = xnew(struct kernel_filter);

	instance->program_fd = instance->slot_fd = -1;
	return instance;
}

struct sift_error *filter_instance_map(struct kernel_filter *instance, int state_fd,
				       int counters_fd)
{
	TRY(mapped_array_open(&instance->state_mapping, state_fd, sizeof(struct filter_state)));
	TRY(mapped_array_open(&instance->counters_mapping, counters_fd,
			      sizeof(struct filter_counter)));
	instance->state = instance->state_mapping.data;
	return NULL;
}

static struct sift_error *load_program(struct kernel_filter *instance, const char *program,
				       uint32_t possible_fields,
				       const struct filter_constants *constants)
{
	struct object *object = &instance->object;

	object_destroy(object);
	TRY(object_open(object, filter_elf, embedded_size(filter_elf), constants,
			sizeof(*constants)));
	TRY(object_set_constants(object, ".rodata.next", &instance->hands_on,
				 sizeof(instance->hands_on)));
	object_choose(object, program);
	object_resize(object, "counters", possible_cpus() * constants->counters_per_cpu);
	TRY(object_load(object));
	TRY(filter_instance_map(instance, object_map_fd(object, "state"),
				object_map_fd(object, "counters")));
	instance->program_fd = fcntl(object_program_fd(object, program), F_DUPFD_CLOEXEC, 0);
	instance->state->version = FILTER_LAYOUT_VERSION;
	instance->state->possible_fields = possible_fields;
	instance->state->counters_per_cpu = constants->counters_per_cpu;
	return instance->program_fd < 0 ? error_os(errno, "can't keep the BPF program") : NULL;
}

struct sift_error *filter_instance_load(struct kernel_filter *instance,
					const struct filter_constants *constants)
{
	scoped(error) struct sift_error *error =
		load_program(instance, "sift_filter", ALL_FIELDS, constants);

	if (!error || error->errnum == EPERM)
		return take(error);
	return load_program(instance, "sift_filter_plain", PLAIN_FIELDS, constants);
}

struct sift_error *filter_instance_set(struct kernel_filter *instance, const struct filter *filter,
				       const struct kernel_filter_options *options)
{
	struct filter_state *state = instance->state;
	uint32_t missing = filter->fields & ~state->possible_fields;

	if (state->possible_fields != ALL_FIELDS && !options->clock_is_monotonic)
		missing |= filter->fields & FIELD_BIT(FIELD_TIME);
	if (missing)
		return error_new("this kernel doesn't show '%s' to BPF filters",
				 filter_term_name(missing, 0));
	memset(instance->counters_mapping.data, 0, instance->counters_mapping.size);
	memcpy(state->steps, filter->steps.items, filter->steps.count * sizeof(*state->steps));
	state->fields = filter->fields;
	state->pid_namespace = own_pid_namespace();
	state->cgroup_on_v1 = options->cgroup_on_v1;
	return NULL;
}

struct sift_error *kernel_filter_load(struct kernel_filter **result, const struct filter *filter,
				      const struct kernel_filter_options *options)
{
	scoped(filter_instance) struct kernel_filter *instance = filter_instance_new();
	struct filter_constants constants = {
		.fields = filter->fields,
		.max_steps = (uint32_t)filter->steps.count,
		.counters_per_cpu = (uint32_t)align_up(filter->clauses.count, COUNTERS_PER_LINE),
	};

	instance->hands_on = options->hands_on;
	TRY(filter_instance_load(instance, &constants));
	TRY(filter_instance_set(instance, filter, options));
	*result = take(instance);
	return NULL;
}

struct sift_error *kernel_filter_probe(bool *sees_every_field)
{
	scoped(filter_instance) struct kernel_filter *instance = filter_instance_new();

	TRY(filter_instance_load(instance, &(struct filter_constants){ALL_FIELDS, 1, 1, 0}));
	*sees_every_field = instance->state->possible_fields == ALL_FIELDS;
	return NULL;
}

struct sift_error *kernel_filter_attach(struct kernel_filter *filter, int event_fd, uint64_t id)
{
	if (!filter->state->armed) {
		filter->state->first_id = id;
		__atomic_store_n(&filter->state->armed, 1, __ATOMIC_RELEASE);
	}
	if (ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, filter->program_fd) < 0)
		return error_os(errno, "can't attach the BPF filter");
	return NULL;
}

struct sift_error *kernel_filter_hand_on(struct kernel_filter *filter, int program_fd)
{
	const uint32_t key = 0;

	if (!filter->hands_on)
		return error_new("a pinned filter can't be followed by another BPF program");
	if (bpf_map_update_elem(object_map_fd(&filter->object, "next"), &key, &program_fd, BPF_ANY))
		return error_os(errno, "can't have another BPF program follow the filter");
	return NULL;
}

struct drops kernel_filter_drops(const struct kernel_filter *filter, uint32_t cpu, uint32_t clause)
{
	const struct filter_counter *counters = filter->counters_mapping.data;
	size_t index = (size_t)cpu * filter->state->counters_per_cpu + clause;
	struct drops drops = {};

	if (index < filter->counters_mapping.size / sizeof(*counters)) {
		drops.count = __atomic_load_n(&counters[index].count, __ATOMIC_ACQUIRE);
		drops.period = __atomic_load_n(&counters[index].period, __ATOMIC_ACQUIRE);
	}
	return drops;
}

void kernel_filter_close(struct kernel_filter *filter)
{
	if (!filter)
		return;
	if (filter->state && filter->state->in_use == (uint32_t)getpid())
		filter->state->armed = filter->state->in_use = 0;
	mapped_array_destroy(&filter->state_mapping);
	mapped_array_destroy(&filter->counters_mapping);
	fd_destroy(&filter->program_fd);
	fd_destroy(&filter->slot_fd);
	object_destroy(&filter->object);
	free(filter);
}
