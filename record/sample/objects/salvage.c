#include "record/sample/objects/salvage.h"

#include <link.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "format/identity.h"

/* It is read while the rings wait. */
#define MAX_IMAGE_BYTES (128 * MIB)
#define MAX_SEGMENTS 32
#define MAX_DYNAMIC_ENTRIES 256

enum {
	SECTION_NAMES = 1,
	SECTION_ALL,
	SECTION_STRINGS,
	SECTION_SYMBOLS,
	SECTION_FIRST_NOTE
};

struct salvage {
	int memory;
	uint64_t base; /* what the loader added to the file's addresses */
	ElfW(Ehdr) header;
	ElfW(Phdr) segments[MAX_SEGMENTS];
	uint8_t *image;
	size_t size;
	uint64_t symbols, strings, strings_size, hash,
		gnu_hash; /* as the dynamic section has them */
};

#define segments_each(segment, salvage)                                                            \
	for (const ElfW(Phdr) *segment = (salvage)->segments;                                      \
	     segment < (salvage)->segments + (salvage)->header.e_phnum; segment++)

static void salvage_destroy(struct salvage *salvage)
{
	fd_destroy(&salvage->memory);
	free(salvage->image);
}

/* Where the start of the file is mapped now; or 0. */
static uint64_t find_header(const struct code_map *map)
{
	scoped(memory) char *text = read_setting("/proc/%u/maps", map->pid);
	scoped(memory) code_map_vec maps = {};
	uint64_t start = 0;

	code_maps_parse(text, map->pid, &maps);
	vec_each(other, &maps)
		if (other->start <= map->start && !other->offset &&
		    !strncmp(other->path, map->path, path_plain_length(map->path)) &&
		    other->path[path_plain_length(other->path)] &&
		    (map->id.size || other->inode == map->inode))
			start = other->start;
	return start;
}

static bool is_constant(const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && !(segment->p_flags & PF_W);
}

static bool read_image(struct salvage *salvage, uint64_t start)
{
	const ElfW(Ehdr) *header = &salvage->header;

	if (!pread_all(salvage->memory, &salvage->header, sizeof(*header), start) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32) ||
	    header->e_phnum > MAX_SEGMENTS ||
	    !pread_all(salvage->memory, salvage->segments,
		       header->e_phnum * sizeof(*salvage->segments), start + header->e_phoff))
		return false;
	segments_each(segment, salvage)
	{
		if (segment->p_type == PT_LOAD && !segment->p_offset)
			salvage->base = start - segment->p_vaddr;
		if (!is_constant(segment))
			continue;
		if (segment->p_offset > MAX_IMAGE_BYTES || segment->p_filesz > MAX_IMAGE_BYTES)
			return false;
		salvage->size = MAX(salvage->size, segment->p_offset + segment->p_filesz);
	}
	salvage->size = align_up(MAX(salvage->size, sizeof(*header)), 8);
	salvage->image = xcalloc(salvage->size, 1);
	segments_each(segment,
		      salvage) if (is_constant(segment) &&
				   !pread_all(salvage->memory, salvage->image + segment->p_offset,
					      segment->p_filesz,
					      salvage->base + segment->p_vaddr)) return false;
	return true;
}

/* In the image; or 0. Some loaders have added the base to an address, and some have not. */
static uint64_t offset_of(const struct salvage *salvage, uint64_t address)
{
	address -= address >= salvage->base ? salvage->base : 0;
	segments_each(segment,
		      salvage) if (is_constant(segment) &&
				   address - segment->p_vaddr < segment->p_filesz) return address -
		segment->p_vaddr + segment->p_offset;
	return 0;
}

static void read_dynamic(struct salvage *salvage, uint64_t address)
{
	ElfW(Dyn) entry;

	for (size_t i = 0;
	     i < MAX_DYNAMIC_ENTRIES &&
	     pread_all(salvage->memory, &entry, sizeof(entry), address + i * sizeof(entry)) &&
	     entry.d_tag != DT_NULL;
	     i++) {
		const uint64_t offset = offset_of(salvage, entry.d_un.d_ptr);

		if (entry.d_tag == DT_SYMTAB)
			salvage->symbols = offset;
		else if (entry.d_tag == DT_STRTAB)
			salvage->strings = offset;
		else if (entry.d_tag == DT_STRSZ)
			salvage->strings_size = entry.d_un.d_val;
		else if (entry.d_tag == DT_HASH)
			salvage->hash = offset;
		else if (entry.d_tag == DT_GNU_HASH)
			salvage->gnu_hash = offset;
	}
}

/* Past the image it is 1, which ends a chain. */
static uint32_t word_at(const struct salvage *salvage, uint64_t offset, uint64_t index)
{
	offset += index * sizeof(uint32_t);
	return offset + sizeof(uint32_t) <= salvage->size
		       ? *(const unaligned_u32 *)(salvage->image + offset)
		       : 1;
}

/* Only the hash table tells. GNU's has chains of symbols in order, whose ends have bit 0 set. */
static uint64_t count_symbols(const struct salvage *salvage)
{
	const uint64_t table = salvage->gnu_hash;

	if (!table)
		return salvage->hash ? word_at(salvage, salvage->hash, 1) : 0;

	const uint64_t bucket_count = word_at(salvage, table, 0),
		       first = word_at(salvage, table, 1);
	const uint64_t buckets =
		table + 4 * sizeof(uint32_t) + word_at(salvage, table, 2) * sizeof(ElfW(Addr));
	uint64_t last = 0;

	for (uint64_t i = 0; i < MIN(bucket_count, salvage->size); i++)
		last = MAX(last, word_at(salvage, buckets, i));
	if (last < first)
		return first;
	while (!(word_at(salvage, buckets, bucket_count + last - first) & 1))
		last++;
	return last + 1;
}

/* The sections that the symbols were in are gone, so one stands for them all. */
static uint64_t rehome_symbols(struct salvage *salvage)
{
	const uint64_t room = (salvage->size - salvage->symbols) / sizeof(ElfW(Sym));
	const uint64_t listed = salvage->symbols ? count_symbols(salvage) : 0;
	const uint64_t count = MIN(listed, room);

	for (uint64_t i = 0; i < count; i++) {
		unaligned_u16 *home =
			(unaligned_u16 *)(salvage->image + salvage->symbols +
					  i * sizeof(ElfW(Sym)) + offsetof(ElfW(Sym), st_shndx));

		*home = *home == SHN_UNDEF || *home >= SHN_LORESERVE ? *home : SECTION_ALL;
	}
	return count * sizeof(ElfW(Sym));
}

static bool write_file(struct salvage *salvage, int file)
{
	static const char names[16] = "\0" SALVAGED_SECTION;
	ElfW(Shdr) sections[SECTION_FIRST_NOTE + MAX_SEGMENTS] = {
		[SECTION_NAMES] = {.sh_name = 1,
				   .sh_type = SHT_STRTAB,
				   .sh_offset = salvage->size,
				   .sh_size = sizeof(names)},
		[SECTION_ALL] = {.sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC},
		[SECTION_STRINGS] = {.sh_type = SHT_STRTAB,
				     .sh_offset = salvage->strings,
				     .sh_size = salvage->strings_size},
		[SECTION_SYMBOLS] = {.sh_type = SHT_DYNSYM,
				     .sh_offset = salvage->symbols,
				     .sh_size = rehome_symbols(salvage),
				     .sh_link = SECTION_STRINGS,
				     .sh_entsize = sizeof(ElfW(Sym))}};
	ElfW(Ehdr) header = salvage->header;

	header.e_shnum = SECTION_FIRST_NOTE;
	segments_each(segment, salvage) if (segment->p_type == PT_NOTE) sections[header.e_shnum++] =
		(ElfW(Shdr)){.sh_type = SHT_NOTE,
			     .sh_offset = segment->p_offset,
			     .sh_size = segment->p_filesz,
			     .sh_addralign = segment->p_align};
	header.e_shoff = salvage->size + sizeof(names);
	header.e_shentsize = sizeof(*sections);
	header.e_shstrndx = SECTION_NAMES;
	memcpy(salvage->image, &header, sizeof(header));
	return !write_all(file, salvage->image, salvage->size) &&
	       !write_all(file, names, sizeof(names)) &&
	       !write_all(file, sections, header.e_shnum * sizeof(*sections));
}

int salvage_library(const struct code_map *map)
{
	scoped(salvage) struct salvage salvage = {code_map_open_memory(map)};
	const uint64_t start = salvage.memory < 0 ? 0 : find_header(map);

	if (!start || !read_image(&salvage, start))
		return -1;
	segments_each(segment, &salvage) if (segment->p_type == PT_DYNAMIC)
		read_dynamic(&salvage, salvage.base + segment->p_vaddr);

	scoped(fd) int file = memfd_create("salvaged", MFD_CLOEXEC);

	/* With a fixed time, it is the same version of the file each time. */
	if (file < 0 || !write_file(&salvage, file) || futimens(file, (struct timespec[2]){}) < 0)
		return -1;
	return take_fd(&file);
}
