#include "bpf/cgroup_counter.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/cleanup.h"
#include "base/embed.h"
#include "bpf/cgroup_counter_shared.h"
#include "bpf/counter.h"

EMBED(cgroup_counter_elf, "obj/bpf/cgroup_counter.bpf.o");

struct cgroup_counter {
	struct object object;
	struct cgroup_counter_constants constants;
	struct mapped_array totals;
};

static void cgroup_counter_destroy(struct cgroup_counter **counter)
{
	cgroup_counter_close(*counter);
}

static struct sift_error *fill_maps(const struct object *object,
				    const struct cgroup_counter_options *options)
{
	for (uint32_t i = 0; i < options->events; i++)
		if (options->leaders[i] &&
		    bpf_map_update_elem(object_map_fd(object, "leaders"), &i,
					&(int){leader_events_fd(options->leaders[i])}, BPF_ANY))
			return error_os(errno, "can't fill the map of events");
	for (uint32_t i = 0; i < options->cgroup_ids->count; i++)
		if (bpf_map_update_elem(object_map_fd(object, "chosen"),
					&options->cgroup_ids->items[i], &i, BPF_ANY))
			return error_os(errno, "can't fill the map of cgroups");
	return NULL;
}

struct sift_error *cgroup_counter_open(struct cgroup_counter **result,
				       const struct cgroup_counter_options *options)
{
	scoped(cgroup_counter) struct cgroup_counter *counter = xnew(struct cgroup_counter);
	struct object *object = &counter->object;
	uint32_t cgroups = (uint32_t)options->cgroup_ids->count;

	if (options->events > CGROUP_COUNTER_MAX_EVENTS)
		return error_usage("BPF counts at most %d events for each cgroup",
				   CGROUP_COUNTER_MAX_EVENTS);
	counter->constants =
		(struct cgroup_counter_constants){options->events, cgroups, options->on_v1};
	TRY(counter_object_open(object, cgroup_counter_elf, embedded_size(cgroup_counter_elf),
				&counter->constants, sizeof(counter->constants), options->pinned));
	object_choose(object, "sift_cgroup");
	object_choose(object, "sift_moved");
	object_choose(object, "sift_flush");
	/* Any leader's map shows the kernel what the inner maps are like. */
	for (uint32_t i = 0; i < options->events; i++)
		if (options->leaders[i] &&
		    !bpf_map__set_inner_map_fd(bpf_object__find_map_by_name(object->bpf, "leaders"),
					       leader_events_fd(options->leaders[i])))
			break;
	object_resize(object, "chosen", cgroups);
	object_resize(object, "totals", possible_cpus() * cgroups * options->events);
	TRY(object_load(object));
	TRY(fill_maps(object, options));
	TRY(mapped_array_open(&counter->totals, object_map_fd(object, "totals"),
			      sizeof(struct count)));
	TRY(object_attach(object));
	*result = take(counter);
	return NULL;
}

struct sift_error *cgroup_counter_attach(const struct cgroup_counter *counter, int event_fd)
{
	if (ioctl(event_fd, PERF_EVENT_IOC_SET_BPF,
		  object_program_fd(&counter->object, "sift_cgroup")) < 0)
		return error_os(errno, "can't attach the BPF program to cgroup-switches");
	return NULL;
}

struct sift_error *cgroup_counter_flush(const struct cgroup_counter *counter, uint32_t cpu)
{
	uint32_t result;

	return program_run_on_cpu(object_program_fd(&counter->object, "sift_flush"), cpu, NULL, 0,
				  &result);
}

struct count cgroup_counter_total(const struct cgroup_counter *counter, uint32_t cpu,
				  uint32_t cgroup, uint32_t event)
{
	const struct count *totals = counter->totals.data;

	return totals[((size_t)cpu * counter->constants.cgroups + cgroup) *
			      counter->constants.events +
		      event];
}

void cgroup_counter_close(struct cgroup_counter *counter)
{
	if (!counter)
		return;
	mapped_array_destroy(&counter->totals);
	object_destroy(&counter->object);
	free(counter);
}
