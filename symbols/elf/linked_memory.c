#include "symbols/elf/linked_memory.h"

#define MAX_DATA_BYTES (1024 * MIB)
#define MAX_RELOCATIONS BIT(24)

static bool add_part(struct linked_memory *memory, const struct elf_file *file,
		     const struct segment *segment, uint64_t from, uint64_t to)
{
	if (to - from > MAX_DATA_BYTES - memory->size)
		return false;
	memory->size += to - from;
	vec_push(&memory->parts,
		 (struct linked_part){segment->address + from,
				      elf_file_bytes(file, segment->offset + from, to - from)});
	return true;
}

/* A file that is not mapped has each part read, so its code is left out. */
static bool add_parts(struct linked_memory *memory, const struct elf_file *file)
{
	GElf_Shdr text;
	const bool has_text =
		elf_file_section(file, ".text", &text) && text.sh_flags & SHF_EXECINSTR;

	vec_each(segment, &file->segments) {
		const uint64_t size = MIN(segment->file_size, excess(file->size, segment->offset));
		const uint64_t code = has_text ? MIN(text.sh_addr - segment->address, size) : size;

		if (!add_part(memory, file, segment, 0, code) ||
		    (code < size && text.sh_size < size - code &&
		     !add_part(memory, file, segment, code + text.sh_size, size)))
			return false;
	}
	return true;
}

static Elf_Data *symbols_at(Elf *elf, uint32_t index)
{
	Elf_Scn *section = elf_getscn(elf, index);
	GElf_Shdr header;

	return gelf_getshdr(section, &header) && header.sh_type != SHT_PROGBITS
		       ? elf_getdata(section, NULL)
		       : NULL;
}

static void add_relocations(struct linked_memory *memory, Elf *elf, Elf_Scn *section,
			    const GElf_Shdr *header)
{
	Elf_Data *relocations = elf_getdata(section, NULL);
	Elf_Data *symbols = symbols_at(elf, header->sh_link);
	GElf_Rela relocation;

	for (int i = 0; relocations && memory->values.count < MAX_RELOCATIONS &&
			gelf_getrela(relocations, i, &relocation);
	     i++) {
		const int index = (int)GELF_R_SYM(relocation.r_info);
		GElf_Sym symbol = {};

		if (index &&
		    (!symbols || !gelf_getsym(symbols, index, &symbol) || !symbol.st_shndx))
			continue;
		table_put(&memory->relocated, relocation.r_offset, (uint32_t)memory->values.count);
		vec_push(&memory->values, symbol.st_value + (uint64_t)relocation.r_addend);
	}
}

bool linked_memory_open(struct linked_memory *memory, const struct elf_file *file)
{
	const char *identity = elf_getident(file->elf, NULL);
	GElf_Shdr header;

	*memory = (struct linked_memory){};
	if (!identity || identity[EI_DATA] != ELF_NATIVE_ORDER || !add_parts(memory, file))
		return false;
	memory->word_bytes = identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    header.sh_flags & SHF_ALLOC)
			add_relocations(memory, file->elf, section, &header);
	return true;
}

struct cursor linked_memory_at(const struct linked_memory *memory, uint64_t address)
{
	vec_each(part, &memory->parts)
		if (address - part->address < cursor_left(&part->bytes))
			return cursor_from(part->bytes, address - part->address);
	return cursor_over(NULL, 0);
}

uint64_t linked_memory_word(const struct linked_memory *memory, uint64_t address, uint64_t index)
{
	address += index * memory->word_bytes;

	const uint32_t relocation = table_get(&memory->relocated, address);
	struct cursor cursor = linked_memory_at(memory, address);

	if (relocation != TABLE_NONE)
		return memory->values.items[relocation];
	return cursor_word(&cursor, memory->word_bytes);
}

void linked_memory_destroy(struct linked_memory *memory)
{
	vec_free(&memory->parts);
	table_destroy(&memory->relocated);
	vec_free(&memory->values);
}
