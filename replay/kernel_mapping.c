/* The maps of the kernel, its modules and its BPF programs. */
#include "base/text.h"
#include "format/identity.h"
#include "replay/mapping.h"

/*
 * A module is listed with the address of its text but the size of all its parts, which may lie
 * apart. So whichever is listed first, each ends where the next begins, if not before.
 */
static void clip_module(struct machine *machine, struct map *map)
{
	const struct map *around = maps_find(&machine->module_starts, map->start);

	if (!around)
		maps_insert(&machine->module_starts, &(struct map){.end = UINT64_MAX});

	const uint64_t next = around ? around->end : UINT64_MAX;
	const struct map *below = maps_find(&machine->kernel.maps, map->start);

	if (below && below->binary->is.kind == BINARY_MODULE)
		maps_remove(&machine->kernel.maps, map->start, below->end);
	map->end = MIN(map->end, next);
	maps_insert(&machine->module_starts, &(struct map){.start = map->start, .end = next});
}

/* Whatever size its record has, just the module goes. False if none starts there. */
static bool remove_module(struct machine *machine, uint64_t start)
{
	const struct map *map = maps_find(&machine->kernel.maps, start);
	const struct map *own = maps_find(&machine->module_starts, start);
	const struct map *below = maps_find(&machine->module_starts, start - 1);

	if (!map || !own || !below || map->binary->is.kind != BINARY_MODULE ||
	    map->binary->is.address != start)
		return false;
	maps_remove(&machine->kernel.maps, start, map->end);
	maps_insert(&machine->module_starts, &(struct map){.start = below->start, .end = own->end});
	return true;
}

void mapping_add_to_kernel(struct machine *machine, const struct mapping *mapping)
{
	const struct mmap_record *record = mapping->record;
	struct binary_identity identity = {
		.kind = BINARY_MODULE, .id = mapping->id, .address = record->start};
	struct map map = {record->start, mapping_end(mapping), 0, NULL};

	if (starts_with(mapping->path, KERNEL_NAME)) {
		identity.kind = BINARY_KERNEL;
		identity.address = record->offset;
		identity.reference =
			names_intern(machine->names, mapping->path + strlen(KERNEL_NAME));
		map.binary = machine->kernel_binary =
			mapping_binary(machine, identity, KERNEL_NAME, 0);
		map.end = map.end ?: UINT64_MAX;
		if (machine->prefetches)
			binary_prefetch(map.binary);
	} else if (*mapping->path == '/' || *mapping->path == '[') {
		identity.kernel = machine->kernel_binary;
		map.binary = mapping_binary(machine, identity, mapping->path, 0);
		/* Under kptr_restrict each module is listed at 0, which says nothing of where it
		 * is. */
		if (!record->start)
			return;
		clip_module(machine, &map);
	} else {
		return;
	}
	maps_insert(&machine->kernel.maps, &map);
	machine_touch(machine, &machine->kernel);
}

void mapping_add_kernel_symbol(struct machine *machine, const struct ksymbol_record *record)
{
	struct map map = {record->address, record->address + record->length, 0, NULL};
	struct binary_identity identity = {.kind = BINARY_KERNEL_SYMBOL,
					   .address = record->address};

	if (record->flags & KSYMBOL_UNREGISTER) {
		if (!remove_module(machine, map.start))
			maps_remove(&machine->kernel.maps, map.start, map.end);
	} else {
		map.binary = mapping_binary(machine, identity, record->name, 0);
		maps_insert(&machine->kernel.maps, &map);
	}
	machine_touch(machine, &machine->kernel);
}
