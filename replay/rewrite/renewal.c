#include "replay/rewrite/renewal.h"

#include "base/cleanup.h"

struct renewal {
	struct machine *machine;
	VEC(const struct binary *) binaries; /* by the index of the old one */
	VEC(const struct jit_heritage *) heritages;
	struct table heritages_by_old;
};

static void renewal_destroy(struct renewal *renewal)
{
	vec_free(&renewal->binaries);
	vec_free(&renewal->heritages);
	table_destroy(&renewal->heritages_by_old);
}

/* These take NULL too. */

static const struct name *renew_name(const struct renewal *renewal, const struct name *old)
{
	return old ? names_intern(renewal->machine->names, old->raw) : NULL;
}

static const struct binary *renew_binary(struct renewal *renewal, const struct binary *old);

static const struct jit_heritage *renew_heritage(struct renewal *renewal,
						 const struct jit_heritage *old)
{
	const uint32_t index = table_get(&renewal->heritages_by_old, (uintptr_t)old);
	scoped(memory) jit_range_vec ranges = {};

	if (!old || index != TABLE_NONE)
		return old ? renewal->heritages.items[index] : NULL;
	for (uint32_t i = 0; i < old->count; i++)
		vec_push(&ranges, old->ranges[i]);

	const struct jit_heritage *heritage =
		jit_bequeath(renew_binary(renewal, old->parent), &ranges);

	table_add(&renewal->heritages_by_old, (uintptr_t)old, (uint32_t)renewal->heritages.count);
	vec_push(&renewal->heritages, heritage);
	return heritage;
}

static void renew_process(struct renewal *renewal, struct jit_process *process)
{
	process->dump = renew_name(renewal, process->dump);
	process->heritage = renew_heritage(renewal, process->heritage);
}

static const struct binary *renew_binary(struct renewal *renewal, const struct binary *old)
{
	if (!old)
		return NULL;
	vec_extend(&renewal->binaries, old->index + 1);
	if (renewal->binaries.items[old->index])
		return renewal->binaries.items[old->index];

	const struct machine *machine = renewal->machine;
	struct binary_identity identity = old->is;

	identity.path = renew_name(renewal, identity.path);
	identity.reference = renew_name(renewal, identity.reference);
	identity.kernel = renew_binary(renewal, identity.kernel);
	renew_process(renewal, &identity.jit);
	return renewal->binaries.items[old->index] =
		       binaries_get(machine->binaries, &identity, machine->origin, old->pid);
}

static void renew_space(struct renewal *renewal, struct space *space)
{
	struct maps maps = {};

	for (struct map map = {}; map.end != UINT64_MAX;) {
		if (!maps_find_around(&space->maps, map.end, &map))
			continue;
		map.binary = renew_binary(renewal, map.binary);
		maps_insert(&maps, &map);
	}
	maps_destroy(&space->maps);
	space->maps = maps;
	space->jit = NULL;
	space->bequest = NULL;
	renew_process(renewal, &space->process);
	machine_touch(renewal->machine, space);
}

/* What was told of a map that is still to come must stay. */
static void forget_identities(struct identities *identities)
{
	table_destroy(&identities->build_ids);
	identities->build_ids_indexed = 0;
	table_destroy(&identities->by_inode);

	scoped(memory) __typeof__(identities->told) told = identities->told;
	struct table *awaited = &identities->awaited;

	identities->told = (__typeof__(told)){};
	table_destroy(&identities->by_content);
	for (size_t i = 0; awaited->slots && i <= awaited->mask; i++) {
		struct table_slot *slot = &awaited->slots[i];

		if (!slot->value_plus_one)
			continue;
		vec_push(&identities->told, told.items[slot->value_plus_one - 1]);
		slot->value_plus_one = (uint32_t)identities->told.count;
	}
}

void machine_renew(struct machine *machine, struct binaries *binaries)
{
	scoped(renewal) struct renewal renewal = {machine};

	machine->binaries = binaries;
	machine->names = binaries_names(binaries);
	machine->origin = binaries_add_origin(binaries, machine->origin);
	machine->kernel_binary = renew_binary(&renewal, machine->kernel_binary);
	renew_space(&renewal, &machine->kernel);
	vec_each(space, &machine->spaces)
		if (*space)
			renew_space(&renewal, *space);
	vec_each(thread, &machine->threads)
		thread->comm = thread->space ? renew_name(&renewal, thread->comm) : NULL;
	vec_each(cgroup, &machine->cgroups)
		*cgroup = renew_name(&renewal, *cgroup);
	vec_free(&machine->seen);
	table_destroy(&machine->seen_by_index);
	forget_identities(&machine->identities);
}
