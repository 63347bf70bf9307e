#include "format/elf_layout.h"

#include <elf.h>
#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define SMALLEST_PAGE_BYTES (4 * KIB)
/* From the start of an embedded file to its code. */
#define MAX_SEARCH_BYTES (64 * MIB)
#define MAX_SEGMENTS 64
#define MAX_SECTIONS 256
#define NATIVE_ORDER (__BYTE_ORDER == __LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

struct elf_layout {
	bool is_wide;
	uint64_t sections_at, section_count;
	size_t load_count;
	struct load {
		uint64_t offset, address, size;
		bool is_code;
	} loads[MAX_SEGMENTS];
};

/* Of a union of the two classes' structs. */
#define FIELD(layout, both, name) ((layout)->is_wide ? (both).wide.name : (both).narrow.name)
#define ENTRY_BYTES(layout, both) ((layout)->is_wide ? sizeof((both).wide) : sizeof((both).narrow))

static bool read_layout(int fd, uint64_t start, struct elf_layout *layout)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;
	union {
		Elf64_Phdr wide;
		Elf32_Phdr narrow;
	} segment;

	if (!pread_all(fd, &header, sizeof(header), start) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.wide.e_ident[EI_DATA] != NATIVE_ORDER)
		return false;
	layout->is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	layout->sections_at = FIELD(layout, header, e_shoff);
	layout->section_count = FIELD(layout, header, e_shnum);
	layout->load_count = 0;

	const size_t count = FIELD(layout, header, e_phnum), size = ENTRY_BYTES(layout, segment);

	for (size_t i = 0; i < MIN(count, MAX_SEGMENTS); i++) {
		if (!pread_all(fd, &segment, size,
			       start + FIELD(layout, header, e_phoff) + i * size))
			break;
		if (FIELD(layout, segment, p_type) == PT_LOAD)
			layout->loads[layout->load_count++] = (struct load){
				FIELD(layout, segment, p_offset), FIELD(layout, segment, p_vaddr),
				FIELD(layout, segment, p_filesz),
				FIELD(layout, segment, p_flags) & PF_X};
	}
	return true;
}

/* A segment is mapped from the start of its first page. */
static bool maps_offset(const struct load *load, uint64_t offset)
{
	return offset >= (load->offset & ~((uint64_t)getpagesize() - 1)) &&
	       offset < load->offset + load->size;
}

static bool has_code_at(const struct elf_layout *layout, uint64_t offset)
{
	for (size_t i = 0; i < layout->load_count; i++)
		if (layout->loads[i].is_code && maps_offset(&layout->loads[i], offset))
			return true;
	return false;
}

/* No header states it: it is the end of whatever comes last. */
static uint64_t size_of(int fd, uint64_t start, const struct elf_layout *layout)
{
	union {
		Elf64_Shdr wide;
		Elf32_Shdr narrow;
	} section;
	const size_t entry_bytes = ENTRY_BYTES(layout, section);
	uint64_t end = layout->sections_at + layout->section_count * entry_bytes;

	for (size_t i = 0; i < layout->load_count; i++)
		end = MAX(end, layout->loads[i].offset + layout->loads[i].size);
	for (size_t i = 0; i < MIN(layout->section_count, MAX_SECTIONS); i++)
		if (pread_all(fd, &section, entry_bytes,
			      start + layout->sections_at + i * entry_bytes) &&
		    FIELD(layout, section, sh_type) != SHT_NOBITS)
			end = MAX(end, FIELD(layout, section, sh_offset) +
					       FIELD(layout, section, sh_size));
	return end;
}

bool elf_layout_find(int fd, uint64_t offset, bool may_be_embedded, struct extent *elf)
{
	struct elf_layout layout;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;

	const uint64_t size = (uint64_t)status.st_size;
	const bool is_elf = read_layout(fd, 0, &layout);

	*elf = (struct extent){0, size};
	if (!may_be_embedded || offset >= size || (is_elf && has_code_at(&layout, offset)))
		return is_elf;
	for (uint64_t back = 0; back < MIN(offset, MAX_SEARCH_BYTES); back += SMALLEST_PAGE_BYTES) {
		const uint64_t start = offset - back;

		if (read_layout(fd, start, &layout) && (!back || has_code_at(&layout, back))) {
			const uint64_t claimed = size_of(fd, start, &layout);

			*elf = (struct extent){start, MIN(claimed, size - start)};
			return true;
		}
	}
	return is_elf;
}

bool elf_layout_code_at(int fd, uint64_t known_offset, int64_t distance, unsigned int nth,
			struct extent *code)
{
	struct elf_layout layout;

	if (!read_layout(fd, 0, &layout))
		return false;
	for (const struct load *known = layout.loads; known < layout.loads + layout.load_count;
	     known++) {
		const uint64_t address =
			known->address - known->offset + known_offset + (uint64_t)distance;

		for (size_t i = 0; maps_offset(known, known_offset) && i < layout.load_count; i++) {
			const struct load *load = &layout.loads[i];
			const uint64_t offset = address - load->address + load->offset;

			if (load->is_code && maps_offset(load, offset) && !nth--) {
				*code = (struct extent){offset, load->offset + load->size - offset};
				return true;
			}
		}
	}
	return false;
}
