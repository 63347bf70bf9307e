#include "record/events/companions.h"

#include "base/cleanup.h"
#include "record/events/pmu.h"

/* The kernel knows these by their event code and unit mask, whatever they were called. */
#define CODE_BITS 0xffff
#define SLOTS 0x0400
#define MEM_LOADS 0x01cd
#define MEM_LOADS_AUX 0x8203
#define METRIC 0x8000
#define METRIC_NUMBER_BITS 0x0f00

#define NOT_FOUND SIZE_MAX

static const char *pmu_of(const struct event_spec *spec)
{
	return spec->pmu ?: "cpu";
}

static uint64_t code_of(const struct event_spec *spec)
{
	const struct perf_event_attr *attr = &spec->attr.is;
	bool is_raw = attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE;

	return spec->pmu_kind == PMU_CORE && is_raw ? attr->config & CODE_BITS : 0;
}

static size_t leader_of(const event_specs *specs, size_t index)
{
	return MIN(specs->items[index].leader, index);
}

static size_t find_code(const event_specs *specs, size_t first, size_t end, uint64_t code)
{
	for (size_t i = first; i < end; i++)
		if (code_of(&specs->items[i]) == code)
			return i;
	return NOT_FOUND;
}

/* Puts the PMU's event of this name into the group of the event at `index`, just after it. */
static struct sift_error *add_member(event_specs *specs, size_t index, const char *name)
{
	scoped(memory) char *text = xformat("%s/%s,period=0/", pmu_of(&specs->items[index]), name);

	TRY(event_specs_parse(specs, text));

	const struct event_spec *served = &specs->items[index];
	struct event_spec *added = &vec_last(specs);

	event_spec_rename(added, xformat("%s/%s/", added->pmu, name));
	added->leader = (uint32_t)leader_of(specs, index);
	added->attr.is.exclude_user = served->attr.is.exclude_user;
	added->attr.is.exclude_kernel = served->attr.is.exclude_kernel;
	added->attr.is.exclude_hv = served->attr.is.exclude_hv;
	added->has_modes = served->has_modes;
	added->reads_group = served->reads_group;
	added->only_cgroup = served->only_cgroup;
	event_specs_move(specs, specs->count - 1, index + 1);
	return NULL;
}

/* Under :S the leader is the one that samples, so which it is must be the user's choice. */
static struct sift_error *lead_with(event_specs *specs, size_t index)
{
	const struct event_spec *leader = &specs->items[leader_of(specs, index)];

	if (leader->reads_group)
		return error_usage("the group of '%s' needs '%s' before it, and under :S only the "
				   "first event samples. Put that one first, or leave out :S",
				   leader->name, specs->items[index].name);
	event_specs_promote(specs, index);
	return NULL;
}

/* There is one counter for slots, so metrics in groups of their own would take turns. */
static size_t find_slots_to_share(const event_specs *specs, const struct event_spec *metric)
{
	for (size_t i = 0; i < specs->count; i++) {
		const struct event_spec *spec = &specs->items[i];

		if (code_of(spec) == SLOTS && spec->leader == NO_LEADER &&
		    event_spec_has_pmu(spec, metric->pmu) &&
		    spec->only_cgroup == metric->only_cgroup &&
		    spec->attr.is.exclude_user == metric->attr.is.exclude_user &&
		    spec->attr.is.exclude_kernel == metric->attr.is.exclude_kernel &&
		    find_code(specs, i, event_specs_group_end(specs, i), code_of(metric)) ==
			    NOT_FOUND)
			return i;
	}
	return NOT_FOUND;
}

static struct sift_error *put_under_slots(event_specs *specs, size_t index)
{
	size_t first = leader_of(specs, index), end = event_specs_group_end(specs, index);
	size_t slots =
		end == first + 1 ? find_slots_to_share(specs, &specs->items[index]) : NOT_FOUND;

	if (slots != NOT_FOUND) {
		end = event_specs_group_end(specs, slots);
		specs->items[index].leader = (uint32_t)slots;
		event_specs_move(specs, index, index < end ? end - 1 : end);
		return NULL;
	}
	slots = find_code(specs, first, end, SLOTS);
	if (slots != NOT_FOUND)
		return lead_with(specs, slots);
	TRY(add_member(specs, index, "slots"));
	return lead_with(specs, index + 1);
}

static bool lacks_slots(const event_specs *specs, size_t index)
{
	const struct event_spec *spec = &specs->items[index];

	return (code_of(spec) & ~(uint64_t)METRIC_NUMBER_BITS) == METRIC &&
	       code_of(&specs->items[leader_of(specs, index)]) != SLOTS &&
	       pmu_has_event(pmu_of(spec), "slots");
}

struct sift_error *companions_add_slots(event_specs *specs)
{
	for (size_t i = 0; i < specs->count; i++) {
		/* One that moves to a later group leaves its place to the next. */
		for (size_t left = specs->count; left && lacks_slots(specs, i); left--)
			TRY(put_under_slots(specs, i));
	}
	return NULL;
}

struct sift_error *companions_add_loads_aux(event_specs *specs, bool has_data_source)
{
	for (size_t i = 0; i < specs->count; i++) {
		const struct event_spec *spec = &specs->items[i];
		size_t first = leader_of(specs, i);

		if (code_of(spec) != MEM_LOADS || (!has_data_source && !spec->filter) ||
		    find_code(specs, first, i, MEM_LOADS_AUX) != NOT_FOUND ||
		    !pmu_has_event(pmu_of(spec), "mem-loads-aux"))
			continue;

		size_t aux = find_code(specs, i, event_specs_group_end(specs, i), MEM_LOADS_AUX);

		if (aux == NOT_FOUND) {
			TRY(add_member(specs, i, "mem-loads-aux"));
			aux = i + 1;
		}
		if (i == first)
			TRY(lead_with(specs, aux));
		else
			event_specs_move(specs, aux, i);
	}
	return NULL;
}
