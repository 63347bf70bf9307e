#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <lzma.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define MAX_MINI_DEBUG_INFO_BYTES (256 * MIB)
#define MAX_UNMAPPED_TABLE_BYTES (1024 * MIB)
#define MAX_UNMAPPED_SEGMENTS 256

static void read_segments(struct elf_file *file)
{
	size_t count = 0;
	GElf_Phdr header;

	elf_getphdrnum(file->elf, &count);
	for (int i = 0; (size_t)i < count && gelf_getphdr(file->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			vec_push(&file->segments,
				 (struct segment){header.p_offset, header.p_vaddr, header.p_filesz,
						  header.p_memsz, header.p_flags & PF_X});
}

static bool check(struct elf_file *file)
{
	const void *id = NULL;
	ssize_t size =
		elf_kind(file->elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(file->elf, &id) : 0;

	if (size > 0)
		file->id = build_id_from(id, (size_t)size);
	if (elf_kind(file->elf) == ELF_K_ELF) {
		read_segments(file);
		return true;
	}
	check_memory();
	elf_file_destroy(file);
	errno = ENOEXEC;
	return false;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status);

	if (fd < 0)
		return false;
	*file = (struct elf_file){.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL),
				  .path = xstrdup(path),
				  .fd = fd,
				  .size = (uint64_t)status.st_size,
				  .status = status};
	/* Once it is mapped, the descriptor is not needed, and a profile may touch thousands of
	 * files. */
	if (file->elf && elf_cntl(file->elf, ELF_C_FDREAD) == 0)
		fd_destroy(&file->fd);
	return check(file);
}

/* libelf reads all of a table of names, symbols or relocations at once, and inflates it too. */
static bool has_modest_tables(Elf *elf)
{
	uint64_t room_bytes = MAX_UNMAPPED_TABLE_BYTES;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			return false;
		if (header.sh_type == SHT_PROGBITS || header.sh_type == SHT_NOBITS)
			continue;
		if (header.sh_size > room_bytes || header.sh_flags & SHF_COMPRESSED)
			return false;
		room_bytes -= header.sh_size;
	}
	return true;
}

bool elf_file_open_unmapped(struct elf_file *file, int fd)
{
	Elf64_Ehdr header;

	*file = (struct elf_file){.path = xstrdup(""), .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)};
	/* A count of no sections, with a place for them, stands for more than 65,000. */
	if (fstat(file->fd, &file->status) == 0 && pread_all(fd, &header, sizeof(header), 0) &&
	    header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_phnum <= MAX_UNMAPPED_SEGMENTS &&
	    (header.e_shnum || !header.e_shoff)) {
		elf_version(EV_CURRENT);
		file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	}
	if (elf_kind(file->elf) != ELF_K_ELF || !has_modest_tables(file->elf)) {
		elf_file_destroy(file);
		return false;
	}
	file->size = (uint64_t)file->status.st_size;
	read_segments(file);
	return true;
}

bool elf_file_is_cut_short(const struct elf_file *file)
{
	struct stat now;
	GElf_Ehdr header;

	if (fstat(file->fd, &now) < 0 || (uint64_t)now.st_size < file->size ||
	    !gelf_getehdr(file->elf, &header) ||
	    header.e_shnum * sizeof(GElf_Shdr) > excess(file->size, header.e_shoff))
		return true;
	vec_each(segment, &file->segments)
		if (segment->file_size > excess(file->size, segment->offset))
			return true;
	return false;
}

bool elf_file_adopt(struct elf_file *file, char *image, size_t size)
{
	*file = (struct elf_file){.elf = elf_memory(image, size),
				  .path = xstrdup(""),
				  .image = image,
				  .fd = -1,
				  .size = size};
	return check(file);
}

bool elf_file_open_part(struct elf_file *file, const char *path, int fd, struct extent extent)
{
	scoped(memory) char *image = xreallocarray(NULL, (size_t)extent.size + 1, 1);

	if (!pread_all(fd, image, (size_t)extent.size, extent.start) ||
	    !elf_file_adopt(file, take(image), (size_t)extent.size))
		return false;
	free(file->path);
	file->path = xstrdup(path);
	fstat(fd, &file->status);
	return true;
}

void elf_file_place(struct elf_file *file, uint64_t start)
{
	vec_each(segment, &file->segments)
		segment->offset += start;
}

bool elf_file_is_overwritten(const struct elf_file *file)
{
	const struct stat *before = &file->status;
	struct stat now;

	return file->elf && !file->image && stat(file->path, &now) == 0 &&
	       now.st_dev == before->st_dev && now.st_ino == before->st_ino &&
	       (now.st_size != before->st_size ||
		timespec_ns(now.st_mtim) != timespec_ns(before->st_mtim));
}

void elf_file_destroy(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->path)
		fd_destroy(&file->fd);
	free(file->path);
	free(file->image);
	vec_free(&file->segments);
	*file = (struct elf_file){};
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t strings;

	if (!file->elf || elf_getshdrstrndx(file->elf, &strings) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    equal(elf_strptr(file->elf, strings, header->sh_name) ?: "", name))
			return section;
	return NULL;
}

bool elf_file_has(const struct elf_file *file, const char *section)
{
	GElf_Shdr header;

	return elf_file_section(file, section, &header) != NULL;
}

struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	const Elf_Data *data =
		size && size <= excess(file->size, offset)
			? elf_getdata_rawchunk(file->elf, (int64_t)offset, (size_t)size, ELF_T_BYTE)
			: NULL;
	struct cursor bytes = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);

	bytes.overrun = size && !data;
	return bytes;
}

uint16_t elf_file_machine(const struct elf_file *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
}

/* Each segment has its own distance from offset to address: lld, mold and BOLT all use that. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	bool found = false;

	/* A segment's zeroed end (.bss) has no bytes in the file, so one that has them wins. */
	vec_each(segment, &file->segments) {
		if (offset - segment->offset >= segment->size)
			continue;
		*address = offset - segment->offset + segment->address;
		found = true;
		if (offset - segment->offset < segment->file_size)
			break;
	}
	return found;
}

bool elf_file_open_mini_debug_info(const struct elf_file *file, struct elf_file *mini)
{
	GElf_Shdr header;
	const Elf_Data *packed =
		elf_rawdata(elf_file_section(file, ".gnu_debugdata", &header), NULL);

	for (size_t room = MIB; packed && packed->d_buf && room <= MAX_MINI_DEBUG_INFO_BYTES;
	     room *= 4) {
		scoped(memory) char *image = xreallocarray(NULL, room, 1);
		uint64_t memory_limit = MAX_MINI_DEBUG_INFO_BYTES;
		size_t used = 0, size = 0;
		lzma_ret status =
			lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &used,
						  packed->d_size, (uint8_t *)image, &size, room);

		if (status != LZMA_BUF_ERROR)
			return status == LZMA_OK && elf_file_adopt(mini, take(image), size);
	}
	return false;
}
