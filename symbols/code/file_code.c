#include "symbols/code/file_code.h"

#include "format/identity.h"
#include "symbols/elf/encoding.h"
#include "symbols/image.h"

void code_bound_by(struct code *code, const struct symbol_table *table, const struct symbol *symbol)
{
	const struct symbol *next =
		symbol->unsized ? symbol_table_next(table, symbol->start) : NULL;

	code->start = symbol->start;
	code->size_bytes = next ? MIN(symbol->size, next->start - symbol->start) : symbol->size;
	code->is_unsized = symbol->unsized;
}

/* From the address to the end of its segment's bytes. */
static struct cursor bytes_at(const struct elf_file *file, uint64_t address)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	GElf_Phdr segment;

	for (int i = 0; bytes && gelf_getphdr(file->elf, i, &segment); i++) {
		const uint64_t stored = MIN(segment.p_filesz, excess(size, segment.p_offset));

		if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= stored)
			continue;
		/* A copy that was made from a process's memory has only what is constant. */
		if (segment.p_flags & PF_W && elf_file_has(file, SALVAGED_SECTION))
			break;
		return cursor_from(cursor_over(bytes + segment.p_offset, stored),
				   address - segment.p_vaddr);
	}
	return cursor_over(NULL, 0);
}

static int32_t number_at(const struct elf_file *file, uint64_t address)
{
	struct cursor cursor = bytes_at(file, address);

	return (int32_t)le32toh(cursor_u32(&cursor));
}

static uint64_t frame_index_of(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_GNU_EH_FRAME)
			return segment.p_vaddr;
	return 0;
}

/*
 * .eh_frame_hdr has 12 bytes, and then sorted pairs: a function's start and its entry, both from
 * the header's own address. An entry has that start again at its 8th byte, and then the size.
 */
void file_code_bound_by_frames(struct code *code)
{
	const int32_t usual_encodings = 0x3b031b01;
	struct image *image = code->at.binary->image;
	const struct elf_file *file = &image->file;

	hold(&image->lock);

	const uint64_t index = frame_index_of(file), pairs = index + 12;

	if (!index || number_at(file, index) != usual_encodings)
		return;

	struct cursor table = bytes_at(file, pairs);
	uint64_t low = 0, high = (uint32_t)number_at(file, index + 8);
	const unaligned_u32 *numbers = cursor_array(&table, high, 8);

	while (numbers && low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (index + (uint64_t)(int32_t)le32toh(numbers[2 * middle]) <= code->at.address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return;

	const uint64_t start = index + (uint64_t)number_at(file, pairs + 8 * low - 8);
	const uint64_t field = index + (uint64_t)number_at(file, pairs + 8 * low - 4) + 8;
	const uint32_t size = (uint32_t)number_at(file, field + 4);

	if (field + (uint64_t)number_at(file, field) == start && code->at.address - start < size) {
		code->start = start;
		code->size_bytes = size;
	}
}

/* A debug file may keep the segments of its binary, though it has other bytes at their offsets. */
static bool is_left_out(const struct elf_file *file, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOBITS &&
		    (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

void file_code_find(struct code *code)
{
	struct image *image = code->described_by->image;
	const uint64_t address = code->at.address + code->shift;

	hold(&image->lock);

	const struct cursor bytes = bytes_at(&image->file, address);

	code->machine = elf_file_machine(&image->file);
	if (!image->file.elf)
		code->trouble =
			image->trouble
				?: "the recording has its names, but not its code. Give the "
				   "folder that has the file with --symfs";
	else if (!cursor_left(&bytes) || is_left_out(&image->file, address))
		code->trouble =
			"the file that was found for it has symbols, but not this code. Put "
			"the binary itself at its path, or under --symfs";
}

size_t file_code_read(const struct binary *binary, uint64_t address, uint8_t *into, size_t size)
{
	hold(&binary->image->lock);

	struct cursor bytes = bytes_at(&binary->image->file, address);

	size = MIN(size, cursor_left(&bytes));
	if (size)
		memcpy(into, cursor_take(&bytes, size), size);
	return size;
}

static void add_slots(struct image *image, Elf_Scn *section, const GElf_Shdr *header,
		      const GElf_Shdr *got)
{
	Elf *elf = image->file.elf;
	Elf_Scn *symbol_section = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL);
	GElf_Shdr symbols = {};
	GElf_Rela relocation;
	GElf_Sym symbol;

	gelf_getshdr(symbol_section, &symbols);
	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
		const int index = (int)GELF_R_SYM(relocation.r_info);
		struct linked_slot slot = {relocation.r_offset};

		if (relocation.r_offset - got->sh_addr >= got->sh_size)
			continue;
		if (!index)
			slot.target = (uint64_t)relocation.r_addend;
		else if (gelf_getsym(elf_getdata(symbol_section, NULL), index, &symbol))
			slot.name = elf_strptr(elf, symbols.sh_link, symbol.st_name);
		vec_push(&image->slots, slot);
	}
}

COMPARISON(by_address, struct linked_slot)
{
	return COMPARE(a->address, b->address);
}

/* Only the GOT's: any other pointer may have been changed since the loader set it. */
static void read_slots(struct image *image)
{
	static const char *const tables[] = {".got", ".got.plt"};
	static const char *const lists[] = {".rela.dyn", ".rela.plt"};
	GElf_Shdr got, header;

	array_each(table, tables) {
		array_each(list, lists) {
			Elf_Scn *section = elf_file_section(&image->file, *list, &header);

			if (section && elf_file_section(&image->file, *table, &got))
				add_slots(image, section, &header, &got);
		}
	}
	vec_sort(&image->slots, by_address);
	image->slots_read = true;
}

struct linked_slot file_code_slot(const struct binary *binary, uint64_t address)
{
	struct image *image = binary->image;

	hold(&image->lock);
	if (!image->slots_read)
		read_slots(image);

	const size_t count = vec_count_up_to(&image->slots, address, address);

	return count && image->slots.items[count - 1].address == address
		       ? image->slots.items[count - 1]
		       : (struct linked_slot){};
}
