#include "replay/mapping.h"

#include <sys/mman.h>

#include "base/text.h"
#include "format/identity.h"
#include "symbols/simpleperf/embedded.h"

#define MAX_COMM_LENGTH 15

static const struct binary *get_binary(struct machine *machine, struct binary_identity *identity,
				       uint32_t pid)
{
	if (identity->id.size || identity->provenance.fingerprint.size)
		identity->inode = 0;

	const struct binary *binary =
		binaries_get(machine->binaries, identity, machine->origin, pid);

	if (table_get(&machine->seen_by_index, binary->index) == TABLE_NONE) {
		table_add(&machine->seen_by_index, binary->index, 0);
		vec_push(&machine->seen, binary);
	}
	return binary;
}

static struct build_id listed_id(struct machine *machine, const struct name *path)
{
	return identities_listed(&machine->identities, machine->meta, machine->names, path);
}

const struct binary *mapping_binary(struct machine *machine, struct binary_identity identity,
				    const char *path, uint32_t pid)
{
	identity.path = names_intern(machine->names, path);
	if (!identity.id.size)
		identity.id = listed_id(machine, identity.path);
	return get_binary(machine, &identity, pid);
}

/* Only the name tells, in the recordings of others. */
static bool is_container(const char *path)
{
	return ends_with(path, ".apk") || ends_with(path, ".zip") || ends_with(path, ".jar");
}

static const struct binary *file_of(struct machine *machine, const struct mapping *mapping,
				    const struct map_identity_record *told)
{
	struct identities *identities = &machine->identities;
	struct binary_identity identity = {
		.path = names_intern(machine->names, mapping->path),
		.id = mapping->id,
		.inode = mapping->inode,
		.provenance = {.mapped_at = mapping->time,
			       .generation = mapping->generation,
			       .saving = identities_saving(identities, machine->meta)}};
	struct provenance *provenance = &identity.provenance;

	if (told) {
		identity.id = build_id_from(told->build_id, told->build_id_size);
		provenance->fingerprint = told->fingerprint;
		provenance->elf_offset = told->elf_offset;
		provenance->was_missed = told->flags & IDENTITY_MISSED;
	} else if (!identity.id.size) {
		identity.id = listed_id(machine, identity.path);
	}
	if (!identity.id.size && !provenance->fingerprint.size) {
		provenance->not_after_ns =
			identities_date(identities, machine->meta, machine->origin, mapping->time);
		provenance->is_sought = mapping->is_code && is_container(mapping->path);
		provenance->elf_offset = provenance->is_sought ? mapping->record->offset : 0;
	}
	return get_binary(machine, &identity, mapping->record->pid);
}

/* The low address marks a 32-bit process, whose vDSO is not the one in the header. */
static const struct binary *vdso_of(struct machine *machine, const struct mmap_record *record,
				    const struct map_identity_record *told)
{
	struct binary_identity identity = {.kind = BINARY_VDSO,
					   .path = names_intern(machine->names, VDSO_NAME),
					   .address = !(record->start >> 32)};

	identity.id = told ? build_id_from(told->build_id, told->build_id_size)
			   : listed_id(machine, identity.path);
	identity.provenance.is_of_32_bits = identity.address;
	identity.address &= !told;
	return get_binary(machine, &identity, record->pid);
}

/*
 * A library may have been unloaded, which no record tells of, but a program can't be. So anonymous
 * code within the program's own is that, moved to huge pages, unless the recorder saw otherwise.
 */
static bool is_moved_text(const struct thread *thread, const struct map *map)
{
	const struct map *known = maps_find(&thread->space->maps, map->start);

	return known && known->is_code && known->end >= map->end && known->binary &&
	       known->binary->is.kind == BINARY_FILE && thread->comm &&
	       !strncmp(known->binary->short_name->raw, thread->comm->raw, MAX_COMM_LENGTH);
}

static void on_user_map(struct machine *machine, const struct mapping *mapping)
{
	const struct mmap_record *record = mapping->record;
	const struct thread *thread = machine_thread(machine, record->pid, record->tid);
	const struct map_identity_record *told =
		identities_claim(&machine->identities, record, mapping->inode, mapping->is_code);
	const bool is_anonymous = path_is_anonymous(mapping->path) && !mapping->id.size &&
				  !(told && (told->build_id_size || told->fingerprint.size));
	struct space *space = thread->space;
	struct map map = {record->start, mapping_end(mapping),
			  is_anonymous ? 0 : record->start - record->offset, NULL,
			  mapping->is_code};

	if (equal(mapping->path, VDSO_NAME)) {
		map.binary = vdso_of(machine, record, told);
		map.base = record->start;
	} else if (record->header.type == RECORD_MMAP2 &&
		   record_as(mmap2, &record->header)->protection & PROT_SIMPLEPERF_JIT) {
		map.binary = is_anonymous ? NULL : file_of(machine, mapping, told);
		map.base = 0;
	} else if (is_anonymous && mapping->is_code) {
		if (!told && is_moved_text(thread, &map))
			return;
	} else if (is_anonymous || *mapping->path != '/') {
		map.binary = mapping_binary(machine, (struct binary_identity){.kind = BINARY_DATA},
					    mapping->path, record->pid);
	} else {
		map.binary = file_of(machine, mapping, told);
	}
	if (map.binary && mapping->is_code)
		embedded_note_map(map.binary, record->start - map.base);
	machine_note_map(machine, space, &map, mapping->path);

	const struct map *known = maps_find(&space->maps, map.start);

	/* A heap is announced again whenever it grows, and a new version empties every cache. */
	if (known && known->end >= map.end && known->binary == map.binary &&
	    known->base == map.base && known->is_code >= map.is_code && map.binary &&
	    !path_is_jitdump(mapping->path))
		return;
	maps_insert(&space->maps, &map);
	machine_touch(machine, space);
}

static uint64_t time_of(const struct machine *machine, const struct record_header *header)
{
	const struct event *event = meta_event_of(machine->meta, header, false);
	struct sample trailer;

	trailer_decode(&trailer, event ? &event->attr.is : NULL, header);
	return trailer.time;
}

void mapping_add(struct machine *machine, const struct record_header *header)
{
	const struct mmap2_record *second = record_as(mmap2, header);
	struct mapping mapping = {.record = record_as(mmap, header),
				  .path = record_as(mmap, header)->path,
				  .time = time_of(machine, header),
				  .is_code = !(header->misc & MISC_MMAP_DATA)};

	if (header->type == RECORD_MMAP2) {
		mapping.path = second->path;
		mapping.is_code = second->protection & PROT_EXEC;
		if (header->misc & MISC_MMAP_BUILD_ID) {
			mapping.id = build_id_from(second->build_id, second->build_id_size);
		} else {
			mapping.inode = second->inode;
			mapping.generation = second->generation;
		}
	}
	if (record_mode(header) == MODE_KERNEL)
		mapping_add_to_kernel(machine, &mapping);
	else if (record_mode(header) != MODE_GUEST_KERNEL)
		on_user_map(machine, &mapping);
}
