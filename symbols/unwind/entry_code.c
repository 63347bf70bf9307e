#include "symbols/unwind/entry_code.h"

#include "base/text.h"

#define MAX_SYMBOL_BYTES (2 * MIB)

struct address_range entry_code_vicinity(const struct elf_file *file)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(file->elf, &header) || !header.e_entry)
		return (struct address_range){};
	return (struct address_range){header.e_entry, header.e_entry + ENTRY_BYTES};
}

static bool read_symbols(struct entry_code *code, Elf *elf, Elf_Scn *section, uint32_t strings)
{
	Elf_Data *symbols = elf_getdata(section, NULL);
	const uint64_t entry = code->nameless.start;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const struct address_range range = {symbol.st_value,
						    symbol.st_value + symbol.st_size};

		if (range_is_empty(range) || range.end <= entry || symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) == STT_TLS)
			continue;
		code->nameless.end = MIN(code->nameless.end, range.start);
		if (range.start == entry &&
		    equal(elf_strptr(elf, strings, symbol.st_name) ?: "", ENTRY_FUNCTION))
			code->start_function = range;
	}
	return symbols;
}

bool entry_code_read(struct entry_code *code, const struct elf_file *file)
{
	uint64_t room_bytes = MAX_SYMBOL_BYTES;
	GElf_Shdr header;

	*code = (struct entry_code){.nameless = entry_code_vicinity(file)};
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		if (header.sh_size > room_bytes ||
		    !read_symbols(code, file->elf, section, header.sh_link))
			return false;
		room_bytes -= header.sh_size;
	}
	return true;
}
