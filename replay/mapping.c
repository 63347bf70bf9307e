#include "replay/mapping.h"

#include <sys/mman.h>

#include "base/text.h"
#include "format/identity.h"

static struct build_id listed_id(struct machine *machine, const struct name *path)
{
	const struct bytes *list = &machine->meta->features[FEATURE_BUILD_ID];

	while (machine->identities.build_ids_indexed < list->size) {
		const struct build_id_record *record =
			(const struct build_id_record *)(list->data +
							 machine->identities.build_ids_indexed);
		const struct name *name = names_intern(machine->names, record->path);

		if (table_get(&machine->identities.build_ids, name->id) == TABLE_NONE)
			table_add(&machine->identities.build_ids, name->id,
				  (uint32_t)machine->identities.build_ids_indexed);
		machine->identities.build_ids_indexed += record->header.size;
	}

	uint32_t offset = table_get(&machine->identities.build_ids, path->id);

	return offset < list->size
		       ? build_id_of_record((const struct build_id_record *)(list->data + offset))
		       : (struct build_id){};
}

const struct binary *mapping_binary(struct machine *machine, struct binary_identity identity,
				    const char *path, uint32_t pid)
{
	identity.path = names_intern(machine->names, path);
	if (!identity.id.size)
		identity.id = listed_id(machine, identity.path);
	if (identity.id.size)
		identity.inode = 0;

	const struct binary *binary =
		binaries_get(machine->binaries, &identity, machine->origin, pid);

	if (table_get(&machine->seen_by_index, binary->index) == TABLE_NONE) {
		table_add(&machine->seen_by_index, binary->index, 0);
		vec_push(&machine->seen, binary);
	}
	return binary;
}

static void on_user_map(struct machine *machine, const struct mapping *mapping)
{
	const struct mmap_record *record = mapping->record;
	struct space *space = machine_thread(machine, record->pid, record->tid)->space;
	struct binary_identity identity = {.id = mapping->id, .inode = mapping->inode};
	struct map map = {record->start, mapping_end(mapping), record->start - record->offset,
			  NULL};
	bool is_anonymous = path_is_anonymous(mapping->path) && !mapping->id.size;

	if (equal(mapping->path, VDSO_NAME)) {
		identity = (struct binary_identity){.kind = BINARY_VDSO,
						    .address = !(record->start >> 32)};
		map.base = record->start;
	} else if (is_anonymous || *mapping->path != '/') {
		identity = (struct binary_identity){.kind = BINARY_DATA};
		map.base = is_anonymous ? 0 : map.base;
	}
	if (!is_anonymous || !mapping->is_code)
		map.binary = mapping_binary(machine, identity, mapping->path, record->pid);
	machine_note_map(machine, space, &map, mapping->path);

	const struct map *known = maps_find(&space->maps, map.start);

	/* A heap is announced again whenever it grows, and a new version empties every cache. */
	if (known && known->end >= map.end && known->binary == map.binary &&
	    known->base == map.base && map.binary && !path_is_jitdump(mapping->path))
		return;
	maps_insert(&space->maps, &map);
	machine_touch(machine, space);
}

void mapping_add(struct machine *machine, const struct record_header *header)
{
	const struct mmap2_record *second = record_as(mmap2, header);
	struct mapping mapping = {.record = record_as(mmap, header),
				  .path = record_as(mmap, header)->path,
				  .is_code = !(header->misc & MISC_MMAP_DATA)};

	if (header->type == RECORD_MMAP2) {
		mapping.path = second->path;
		mapping.is_code = second->protection & PROT_EXEC;
		if (header->misc & MISC_MMAP_BUILD_ID)
			mapping.id = build_id_from(second->build_id, second->build_id_size);
		else
			mapping.inode = second->inode;
	}
	if (record_mode(header) == MODE_KERNEL)
		mapping_add_to_kernel(machine, &mapping);
	else if (record_mode(header) != MODE_GUEST_KERNEL)
		on_user_map(machine, &mapping);
}
