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

/* None if there are unwind rules among them. */
static void find_debug_sections(Elf *elf, extent_vec *sections)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;

		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";

		if (equal(name, ".debug_frame")) {
			sections->count = 0;
			return;
		}
		if (starts_with(name, ".debug_"))
			vec_push(sections, (struct extent){header.sh_offset, header.sh_size});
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

	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const bool is_elf = elf_kind(elf) == ELF_K_ELF;
	const struct build_id id = is_elf ? id_of(elf) : (struct build_id){};

	/* Without an id, a checksum of all its bytes may be needed to prove it. */
	if (id.size && binaries->options.skips_debug_info)
		find_debug_sections(elf, &holes);
	elf_end(elf);
	if (!is_elf || (wanted->size && !build_id_equal(wanted, &id))) {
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
	if (!elf_file_adopt(file, take(image), size))
		return false;
	free(file->path);
	file->path = xstrdup(path);
	file->status = before;
	return true;
}
