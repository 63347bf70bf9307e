#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <lzma.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"

#define MAX_MINI_DEBUG_INFO_BYTES (256 * MIB)

static void read_segments(struct elf_file *file)
{
	size_t count = 0;
	GElf_Phdr header;

	elf_getphdrnum(file->elf, &count);
	for (int i = 0; (size_t)i < count && gelf_getphdr(file->elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			vec_push(&file->segments,
				 (struct segment){header.p_offset, header.p_vaddr, header.p_filesz,
						  header.p_memsz});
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
				  .status = status};
	/* Once it is mapped, the descriptor is not needed, and a profile may touch thousands of
	 * files. */
	if (file->elf && elf_cntl(file->elf, ELF_C_FDREAD) == 0)
		fd_destroy(&file->fd);
	return check(file);
}

bool elf_file_adopt(struct elf_file *file, char *image, size_t size)
{
	*file = (struct elf_file){
		.elf = elf_memory(image, size), .path = xstrdup(""), .image = image, .fd = -1};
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
