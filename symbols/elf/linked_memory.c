#include "symbols/elf/linked_memory.h"

static void add_relocations(struct linked_memory *memory, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *relocations = elf_getdata(section, NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(memory->file->elf, header->sh_link), NULL);
	GElf_Rela relocation;

	for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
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

	*memory = (struct linked_memory){.file = file};
	memory->bytes = (const uint8_t *)elf_rawfile(file->elf, &memory->size);
	if (!memory->bytes || !identity || identity[EI_DATA] != ELF_NATIVE_ORDER)
		return false;
	memory->word_bytes = identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    header.sh_flags & SHF_ALLOC)
			add_relocations(memory, section, &header);
	return true;
}

struct cursor linked_memory_at(const struct linked_memory *memory, uint64_t address)
{
	vec_each(segment, &memory->file->segments) {
		const uint64_t into = address - segment->address;
		const uint64_t size =
			MIN(segment->file_size, excess(memory->size, segment->offset));

		if (into < size)
			return cursor_over(memory->bytes + segment->offset + into, size - into);
	}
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
	table_destroy(&memory->relocated);
	vec_free(&memory->values);
}
