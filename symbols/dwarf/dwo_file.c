#include "symbols/dwarf/dwo_file.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "format/bytes.h"
#include "symbols/elf/inflate.h"
#include "symbols/find/snapshot.h"
#include "symbols/image.h"

enum part {
	PART_INFO,
	PART_ABBREV,
	PART_OFFSETS,
	PART_RANGES,
	PART_STRINGS,
	PART_NAMES,
	PARTS
};

static const struct {
	const char *name;
	uint32_t column; /* in a package's index, which has that of the ranges from version 5 */
} kinds[PARTS] = {
	[PART_INFO] = {".debug_info.dwo", 1},
	[PART_ABBREV] = {".debug_abbrev.dwo", 3},
	[PART_OFFSETS] = {".debug_str_offsets.dwo", 6},
	[PART_RANGES] = {".debug_rnglists.dwo", 8},
	[PART_STRINGS] = {".debug_str.dwo"},
	[PART_NAMES] = {".shstrtab"},
};

struct parts {
	struct bytes of[PARTS];
};

/* A unit's row in the index of a package. */
struct row {
	uint32_t count;
	struct cursor columns, offsets, sizes;
};

static void parts_destroy(struct parts *parts)
{
	array_each(part, parts->of)
		bytes_destroy(part);
}

/* The next one after `section`. The GNU tools once named a compressed one ".zdebug_...". */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, const char *name, struct cursor *contents)
{
	GElf_Shdr header;
	size_t names;

	*contents = cursor_over(NULL, 0);
	if (elf_getshdrstrndx(elf, &names) < 0)
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		const char *own = elf_strptr(elf, names, header.sh_name) ?: "";
		const bool is_gnu = starts_with(own, ".z") && equal(own + 2, name + 1);

		if (!is_gnu && !equal(own, name))
			continue;
		if (is_gnu)
			elf_compress_gnu(section, 0, 0);
		else if (header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
			continue;

		const Elf_Data *data = elf_getdata(section, NULL);

		if (data && data->d_buf)
			*contents = cursor_over(data->d_buf, data->d_size);
		return section;
	}
	return NULL;
}

struct cursor debug_section(Elf *elf, const char *name)
{
	struct cursor contents;

	next_section(elf, NULL, name, &contents);
	return contents;
}

static Elf *elf_of(const struct dwo_file *file)
{
	return file->inflated.elf ?: file->file.elf;
}

bool dwo_file_open(struct dwo_file *file, const char *path, const struct binary *binary)
{
	*file = (struct dwo_file){};
	if (!snapshot_or_map(binary->owner, &file->file, path, &(struct build_id){}))
		return false;
	if (elf_getident(file->file.elf, NULL)[EI_DATA] != ELF_NATIVE_ORDER) {
		dwo_file_destroy(file);
		errno = ENOEXEC;
		return false;
	}
	elf_file_inflate(&file->file, &file->inflated, image_crew(binary));
	file->index = debug_section(elf_of(file), ".debug_cu_index");
	return true;
}

/* The index is a hash table of ids, the row of each, and two matrices: offsets and sizes. */
static bool find_row(struct cursor index, uint64_t id, struct row *row)
{
	if (!index.at)
		return false;
	cursor_u32(&index); /* the version */
	row->count = cursor_u32(&index);

	const uint64_t row_bytes = (uint64_t)row->count * 4;
	const uint64_t units = cursor_u32(&index), slots = cursor_u32(&index);
	const struct cursor ids = cursor_part(&index, slots * 8);
	const struct cursor rows = cursor_part(&index, slots * 4);

	row->columns = cursor_part(&index, row_bytes);
	if (index.overrun)
		return false;
	for (uint64_t tried = 0, hash = id; tried < slots; tried++, hash += id >> 32 | 1) {
		struct cursor its_id = cursor_from(ids, (hash & (slots - 1)) * 8);
		struct cursor its_row = cursor_from(rows, (hash & (slots - 1)) * 4);
		const uint64_t number = cursor_u32(&its_row);

		if (!number || number > units)
			return false;
		if (cursor_u64(&its_id) != id)
			continue;
		row->offsets = cursor_from(index, (number - 1) * row_bytes);
		row->sizes = cursor_from(row->offsets, units * row_bytes);
		return true;
	}
	return false;
}

bool dwo_file_packages(const struct dwo_file *file, uint64_t id)
{
	struct row row;

	return find_row(file->index, id, &row);
}

static void add_all(struct bytes *bytes, struct cursor contents)
{
	bytes_add(bytes, contents.at, cursor_left(&contents));
}

static struct cursor share_of(const struct dwo_file *file, struct row row, enum part part)
{
	for (uint32_t i = 0; i < row.count; i++) {
		const uint32_t offset = cursor_u32(&row.offsets), size = cursor_u32(&row.sizes);

		if (cursor_u32(&row.columns) != kinds[part].column)
			continue;

		struct cursor rest =
			cursor_from(debug_section(elf_of(file), kinds[part].name), offset);

		return cursor_part(&rest, size);
	}
	return cursor_over(NULL, 0);
}

/* A package has one pool of strings, which is too large to copy for each unit. */
static bool add_own_strings(struct parts *parts, struct cursor offsets, struct cursor pool,
			    const struct dwo_identity *identity)
{
	struct bytes *strings = &parts->of[PART_STRINGS], *renumbered = &parts->of[PART_OFFSETS];
	const size_t width = identity->offset_bytes;

	if (identity->version >= 5)
		add_all(renumbered, cursor_part(&offsets, 2 * width)); /* the header */
	while (cursor_left(&offsets) >= width) {
		struct cursor at = cursor_from(pool, cursor_word(&offsets, width));
		const char *text = cursor_text(&at);

		/* A unit lists a string once, or seldom more. */
		if (strings->size > 4 * cursor_left(&pool))
			return false;
		if (width == 8)
			bytes_u64(renumbered, strings->size);
		else
			bytes_u32(renumbered, (uint32_t)strings->size);
		bytes_add(strings, text, strlen(text) + 1);
	}
	return true;
}

static bool copy_packaged(const struct dwo_file *file, const struct dwo_identity *identity,
			  struct parts *parts)
{
	struct row row;

	if (!find_row(file->index, identity->id, &row))
		return false;
	add_all(&parts->of[PART_INFO], share_of(file, row, PART_INFO));
	add_all(&parts->of[PART_ABBREV], share_of(file, row, PART_ABBREV));
	add_all(&parts->of[PART_RANGES], share_of(file, row, PART_RANGES));
	return add_own_strings(parts, share_of(file, row, PART_OFFSETS),
			       debug_section(elf_of(file), kinds[PART_STRINGS].name), identity);
}

/* gcc gives each type unit a .debug_info.dwo of its own. */
static void copy_whole(const struct dwo_file *file, struct parts *parts)
{
	struct cursor contents;

	for (enum part part = 0; part < PART_NAMES; part++)
		for (Elf_Scn *section = NULL;
		     (section = next_section(elf_of(file), section, kinds[part].name, &contents));)
			add_all(&parts->of[part], contents);
}

static bool make_elf(struct parts *parts, struct elf_file *made)
{
	const Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					       ELF_NATIVE_ORDER, EV_CURRENT},
				   .e_type = ET_REL,
				   .e_version = EV_CURRENT,
				   .e_shoff = sizeof(header),
				   .e_shentsize = sizeof(Elf64_Shdr),
				   .e_shnum = 1 + PARTS,
				   .e_shstrndx = 1 + PART_NAMES};
	struct bytes *names = &parts->of[PART_NAMES];
	Elf64_Shdr sections[1 + PARTS] = {};
	size_t size = sizeof(header) + sizeof(sections);

	bytes_zeros(names, 1);
	/* libdw trusts the last string to end. */
	bytes_zeros(&parts->of[PART_STRINGS], 1);
	for (enum part part = 0; part < PARTS; part++) {
		const uint32_t name = (uint32_t)names->size;

		bytes_add(names, kinds[part].name, strlen(kinds[part].name) + 1);
		if (parts->of[part].failed)
			out_of_memory();
		sections[1 + part] =
			(Elf64_Shdr){.sh_name = name,
				     .sh_type = part == PART_NAMES ? SHT_STRTAB : SHT_PROGBITS,
				     .sh_offset = size,
				     .sh_size = parts->of[part].size};
		size += parts->of[part].size;
	}

	char *image = xreallocarray(NULL, size, 1);

	memcpy(image, &header, sizeof(header));
	memcpy(image + sizeof(header), sections, sizeof(sections));
	for (enum part part = 0; part < PARTS; part++)
		if (parts->of[part].size)
			memcpy(image + sections[1 + part].sh_offset, parts->of[part].data,
			       parts->of[part].size);
	return elf_file_adopt(made, image, size);
}

bool dwo_file_extract(const struct dwo_file *file, const struct dwo_identity *identity,
		      struct elf_file *extract)
{
	scoped(parts) struct parts parts = {};

	if (!cursor_left(&file->index))
		copy_whole(file, &parts);
	else if (!copy_packaged(file, identity, &parts))
		return false;
	return make_elf(&parts, extract);
}

void dwo_file_destroy(struct dwo_file *file)
{
	elf_file_destroy(&file->file);
	elf_file_destroy(&file->inflated);
	*file = (struct dwo_file){};
}
