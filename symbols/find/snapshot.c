#include "symbols/find/snapshot.h"

#include <elfutils/libdwelf.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "symbols/image.h"

typedef VEC(struct extent) extent_vec;

static struct build_id id_of(Elf *elf)
{
	const void *id;
	const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	return size > 0 ? build_id_from(id, (size_t)size) : (struct build_id){};
}

/* The headers of the sections come last, so a copy that is under way lacks them. */
static bool is_all_there(Elf *elf, uint64_t size)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) &&
	       (uint64_t)header.e_shnum * header.e_shentsize <= excess(size, header.e_shoff);
}

/* NULL at the end. Sections that have no contents are passed over. */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header, const char **name)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS)
			break;
	*name = section ? elf_strptr(elf, names, header->sh_name) ?: "" : "";
	return section;
}

/* Of a large program these are four fifths, and neither a name nor a rule is in them. */
static bool is_code_or_data(const char *name)
{
	return equal(name, ".text") || equal(name, ".rodata") || equal(name, ".data") ||
	       equal(name, ".data.rel.ro");
}

/* They come first among the relocations, are nearly all of them, and name no stub. */
static uint64_t count_relative_relocations(Elf *elf)
{
	const char *name;
	GElf_Shdr header;
	GElf_Dyn entry;

	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header, &name));)
		for (int i = 0; header.sh_type == SHT_DYNAMIC &&
				gelf_getdyn(elf_getdata(section, NULL), i, &entry);
		     i++)
			if (entry.d_tag == DT_RELACOUNT)
				return entry.d_un.d_val;
	return 0;
}

static void find_unneeded(Elf *elf, bool skips_debug_info, extent_vec *sections)
{
	bool is_go = false;
	const char *name;
	GElf_Shdr header;

	/* Go keeps its names and rules among its data. */
	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header, &name));) {
		is_go |= equal(name, ".noptrdata") || starts_with(name, ".note.go.");
		skips_debug_info &= !equal(name, ".debug_frame");
	}
	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header, &name));) {
		uint64_t size = header.sh_size;

		if (equal(name, ".rela.dyn"))
			size = MIN(size, count_relative_relocations(elf) * header.sh_entsize);
		if (starts_with(name, ".debug_")
			    ? skips_debug_info
			    : !is_go && (is_code_or_data(name) || equal(name, ".rela.dyn")))
			vec_push(sections, (struct extent){header.sh_offset, size});
	}
}

/* The holes stay zeros, which take no memory. */
static bool read_around(struct binaries *binaries, int fd, char *image, size_t size,
			const extent_vec *holes)
{
	size_t at = 0;

	vec_each(hole, holes) {
		if (hole->start < at || hole->size > excess(size, hole->start) || !hole->size)
			continue;
		if (!pread_all(fd, image + at, (size_t)hole->start - at, at))
			return false;
		binaries->copied_bytes += (size_t)hole->start - at;
		at = (size_t)(hole->start + hole->size);
	}
	binaries->copied_bytes += size - at;
	return pread_all(fd, image + at, size - at, at);
}

/*
 * libdw uses the index of the unwind rules only if its section comes first, and else reads every
 * rule up to the one that is wanted. gold puts it second.
 */
static void put_index_first(Elf *elf, char *image, size_t size)
{
	size_t rules = 0, index = 0;
	const char *name;
	GElf_Shdr header;
	GElf_Ehdr file;

	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header, &name));) {
		rules = equal(name, ".eh_frame") ? elf_ndxscn(section) : rules;
		index = equal(name, ".eh_frame_hdr") ? elf_ndxscn(section) : index;
	}
	if (!rules || index <= rules || !gelf_getehdr(elf, &file) ||
	    file.e_shentsize != sizeof(header) ||
	    (index + 1) * sizeof(header) > excess(size, file.e_shoff))
		return;

	char *const headers = image + file.e_shoff;

	memcpy(&header, headers + rules * sizeof(header), sizeof(header));
	memcpy(headers + rules * sizeof(header), headers + index * sizeof(header), sizeof(header));
	memcpy(headers + index * sizeof(header), &header, sizeof(header));
}

static void elf_pointer_destroy(Elf **elf)
{
	elf_end(*elf);
}

bool snapshot_or_map(struct binaries *binaries, struct elf_file *file, const char *path,
		     const struct build_id *wanted)
{
	if (!binaries->options.is_live)
		return elf_file_open(file, path);

	struct stat before, after;
	scoped(fd) int fd = open_regular(path, &before);
	scoped(memory) extent_vec holes = {};

	if (fd < 0)
		return false;

	scoped(elf_pointer) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const bool is_elf = elf_kind(elf) == ELF_K_ELF;
	const struct build_id id = is_elf ? id_of(elf) : (struct build_id){};
	const bool is_whole = is_elf && is_all_there(elf, (uint64_t)before.st_size);

	/* Without an id, a checksum of all its bytes may be needed to prove it. */
	if (id.size)
		find_unneeded(elf, binaries->options.skips_debug_info, &holes);
	if (!is_whole || (wanted->size && !build_id_equal(wanted, &id))) {
		errno = is_elf ? ESTALE : ENOEXEC;
		return false;
	}

	const size_t size = (size_t)before.st_size;
	scoped(memory) char *image = xcalloc(size, 1);

	if (!read_around(binaries, fd, image, size, &holes) || fstat(fd, &after) < 0 ||
	    after.st_size != before.st_size ||
	    timespec_ns(after.st_mtim) != timespec_ns(before.st_mtim)) {
		errno = ESTALE;
		return false;
	}
	if (id.size)
		put_index_first(elf, image, size);
	if (!elf_file_adopt(file, take(image), size))
		return false;
	free(file->path);
	file->path = xstrdup(path);
	file->status = before;
	return true;
}
