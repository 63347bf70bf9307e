#include "symbols/elf/inflate.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "format/limits.h"
#include "symbols/elf/encoding.h"

#define COMPRESSED_WITH_ZSTD 2

struct part {
	Elf64_Shdr header; /* as it will be */
	const uint8_t *data;
	size_t size;
	uint32_t compression;
	char *into;
	bool is_filled;
};

static bool is_needed(const char *name)
{
	static const char *const unread[] = {".debug_loc",   ".debug_mac",     ".debug_pub",
					     ".debug_names", ".debug_aranges", ".debug_gdb"};

	array_each(prefix, unread)
		if (starts_with(name, *prefix))
			return false;
	return starts_with(name, ".debug_") || equal(name, ".gnu_debugaltlink");
}

static bool describe(struct part *part, Elf *elf, size_t index, size_t names)
{
	Elf_Scn *section = elf_getscn(elf, index);
	Elf64_Chdr compression;

	if (!gelf_getshdr(section, &part->header))
		return false;

	bool needed =
		index == names || is_needed(elf_strptr(elf, names, part->header.sh_name) ?: "");
	const Elf_Data *data = needed ? elf_rawdata(section, NULL) : NULL;

	if (!data || !data->d_buf) {
		part->header = (Elf64_Shdr){};
		return true;
	}
	part->data = data->d_buf;
	part->size = part->header.sh_size = data->d_size;
	if (!(part->header.sh_flags & SHF_COMPRESSED))
		return true;
	if (part->size < sizeof(compression))
		return false;
	memcpy(&compression, part->data, sizeof(compression));
	part->data += sizeof(compression);
	part->size -= sizeof(compression);
	part->compression = compression.ch_type;
	part->header.sh_size = compression.ch_size;
	part->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return compression.ch_size / MAX_INFLATION <= part->size;
}

static bool fill(const struct part *part, char *into)
{
	size_t size = part->header.sh_size;

	if (!part->compression)
		return !size || (size == part->size && memcpy(into, part->data, size));
	if (part->compression == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(into, size, part->data, part->size) == size;

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

	if (!inflater)
		out_of_memory();

	bool done = part->compression == ELFCOMPRESS_ZLIB &&
		    libdeflate_zlib_decompress(inflater, part->data, part->size, into, size,
					       NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return done;
}

static void fill_step(void *parts, size_t index, uint32_t worker)
{
	struct part *part = (struct part *)parts + index;

	(void)worker;
	errno = 0;
	part->is_filled = fill(part, part->into);
	check_memory();
}

bool elf_file_inflate(const struct elf_file *file, struct elf_file *inflated, struct crew *crew)
{
	Elf64_Ehdr header;

	if (!gelf_getehdr(file->elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELF_NATIVE_ORDER || header.e_shstrndx >= header.e_shnum)
		return false;

	scoped(memory) struct part *parts = xcalloc(header.e_shnum, sizeof(*parts));
	size_t size = sizeof(header) + header.e_shnum * sizeof(Elf64_Shdr);
	bool compressed = false;

	for (size_t i = 1; i < header.e_shnum; i++) {
		if (!describe(&parts[i], file->elf, i, header.e_shstrndx))
			return false;
		compressed |= parts[i].compression != 0;
		parts[i].header.sh_offset = size;
		size += align_up(parts[i].header.sh_size, sizeof(uint64_t));
	}

	scoped(memory) char *image = compressed ? xcalloc(size, 1) : NULL;

	if (!image)
		return false;
	header.e_phnum = header.e_phoff = 0;
	header.e_shoff = sizeof(header);
	memcpy(image, &header, sizeof(header));
	for (size_t i = 1; i < header.e_shnum; i++) {
		memcpy(image + sizeof(header) + i * sizeof(Elf64_Shdr), &parts[i].header,
		       sizeof(Elf64_Shdr));
		parts[i].into = image + parts[i].header.sh_offset;
	}
	if (crew)
		crew_each(crew, header.e_shnum, fill_step, parts);
	for (size_t i = 0; !crew && i < header.e_shnum; i++)
		fill_step(parts, i, 0);
	errno = 0; /* a thread that couldn't be started has cost nothing */
	for (size_t i = 1; i < header.e_shnum; i++)
		if (!parts[i].is_filled)
			return false;
	return elf_file_adopt(inflated, take(image), size);
}
