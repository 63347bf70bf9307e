#include "symbols/elf/elf_symbols.h"

#include "base/cleanup.h"

#define ARM64_PLT_HEADER_BYTES 32
#define PLT_ENTRY_BYTES 16

struct symbol_section {
	Elf_Data *symbols;
	const char *strings;
	size_t strings_size, count;
};

static bool open_symbols(Elf *elf, Elf_Scn *section, struct symbol_section *opened)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header))
		return false;

	const Elf_Data *strings = elf_getdata(elf_getscn(elf, header.sh_link), NULL);

	opened->symbols = elf_getdata(section, NULL);
	if (!opened->symbols || !strings || !strings->d_buf || !strings->d_size ||
	    ((const char *)strings->d_buf)[strings->d_size - 1])
		return false;
	opened->strings = strings->d_buf;
	opened->strings_size = strings->d_size;
	opened->count = opened->symbols->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
	return true;
}

static const char *read_symbol(const struct symbol_section *section, size_t index, GElf_Sym *symbol)
{
	if (index >= section->count || !gelf_getsym(section->symbols, (int)index, symbol) ||
	    symbol->st_name >= section->strings_size)
		return "";
	return section->strings + symbol->st_name;
}

/* A label counts only where it can mark code. Arm's "$x" and the like mark no function. */
static bool names_something(const GElf_Sym *symbol, const char *name, const GElf_Shdr *home)
{
	unsigned int type = GELF_ST_TYPE(symbol->st_info);

	if (!*name || *name == '$' || !(home->sh_flags & SHF_ALLOC))
		return false;
	if (type == STT_NOTYPE)
		return home->sh_flags & SHF_EXECINSTR &&
		       GELF_ST_VISIBILITY(symbol->st_other) != STV_HIDDEN;
	return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

static void add_section(struct symbol_table *table, const struct elf_file *file, Elf_Scn *section)
{
	uint64_t thumb_bit = elf_file_machine(file) == EM_ARM;
	struct symbol_section symbols;
	size_t home_index = SHN_UNDEF;
	GElf_Shdr home = {};
	GElf_Sym symbol = {};

	if (!open_symbols(file->elf, section, &symbols))
		return;
	vec_reserve(&table->all, table->all.count + symbols.count);
	for (size_t i = 1; i < symbols.count; i++) {
		const char *name = read_symbol(&symbols, i, &symbol);
		unsigned int binding = GELF_ST_BIND(symbol.st_info);
		uint64_t start = symbol.st_value & ~thumb_bit;

		if (symbol.st_shndx != home_index &&
		    !gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &home))
			home = (GElf_Shdr){};
		home_index = symbol.st_shndx;
		if (!names_something(&symbol, name, &home))
			continue;
		vec_push(&table->all,
			 (struct symbol){
				 .start = start,
				 .size = symbol_size(
					 symbol.st_size
						 ?: excess(home.sh_addr + home.sh_size, start)),
				 .mangled = name,
				 .binding = binding == STB_WEAK	    ? BINDING_WEAK
					    : binding == STB_GLOBAL ? BINDING_GLOBAL
								    : BINDING_LOCAL,
				 .unsized = !symbol.st_size,
			 });
	}
}

bool elf_symbols_add(struct symbol_table *table, const struct elf_file *file, uint32_t section_type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == section_type) {
			add_section(table, file, section);
			return true;
		}
	}
	return false;
}

/* A place in the GOT, and the function whose address the loader puts there. */
struct slot {
	uint64_t address;
	const char *name;
};

typedef VEC(struct slot) slot_vec;

/* 32-bit x86 has those without an addend. */
static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
	return true;
}

static void add_slots(slot_vec *slots, const struct elf_file *file, const char *section_name,
		      struct symbol_table *table, struct names *names)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, section_name, &header), NULL);
	struct symbol_section symbols = {};
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (data && !open_symbols(file->elf, elf_getscn(file->elf, header.sh_link), &symbols))
		symbols.count = 0;
	for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
		const char *name = read_symbol(&symbols, GELF_R_SYM(relocation.r_info), &symbol);
		uint64_t type = GELF_R_TYPE(relocation.r_info);

		/* An indirect function has no symbol here, only the address of its resolver. */
		if (type == R_X86_64_IRELATIVE || type == R_AARCH64_IRELATIVE) {
			const struct symbol *resolver =
				symbol_table_find(table, (uint64_t)relocation.r_addend, names);

			name = resolver ? resolver->mangled : "";
		}
		if (*name || strstr(section_name, "plt"))
			vec_push(slots, (struct slot){relocation.r_offset, name});
	}
}

static void add_stub(struct symbol_table *table, uint64_t start, uint64_t size, const char *name)
{
	if (*name)
		vec_push(&table->all,
			 (struct symbol){start, name, .size = symbol_size(size), .is_stub = true});
}

/*
 * Whichever linker made it, a stub holds one jump through its slot: "jmp *slot(%rip)", or with 32
 * bits "jmp *slot" or "jmp *slot(%ebx)", where that register points at the GOT. 0 if it has none.
 */
static uint64_t slot_of_stub(const struct elf_file *file, const uint8_t *stub, size_t size,
			     uint64_t address)
{
	const size_t jump_bytes = 6;
	const bool is_32_bits = elf_file_machine(file) == EM_386;
	const uint8_t *jump = memmem(stub, size - jump_bytes + 2, "\xff\x25", 2);
	uint64_t base = is_32_bits || !jump ? 0 : address + (size_t)(jump - stub) + jump_bytes;
	GElf_Shdr table;

	if (!jump && is_32_bits &&
	    (elf_file_section(file, ".got.plt", &table) ||
	     elf_file_section(file, ".got", &table))) {
		jump = memmem(stub, size - jump_bytes + 2, "\xff\xa3", 2);
		base = table.sh_addr;
	}
	return jump ? base + (uint64_t)(int32_t)le32toh(*(const unaligned_u32 *)(jump + 2)) : 0;
}

static void add_x86_stubs(struct symbol_table *table, const struct elf_file *file,
			  const char *section_name, const slot_vec *slots)
{
	GElf_Shdr header;
	const Elf_Data *code = elf_rawdata(elf_file_section(file, section_name, &header), NULL);
	size_t size = code && header.sh_entsize == 8 ? 8 : PLT_ENTRY_BYTES;

	for (size_t at = 0; code && code->d_buf && at + size <= code->d_size; at += size) {
		const uint64_t target = slot_of_stub(file, (const uint8_t *)code->d_buf + at, size,
						     header.sh_addr + at);
		size_t found = vec_count_up_to(slots, address, target);

		if (found && slots->items[found - 1].address == target)
			add_stub(table, header.sh_addr + at, size, slots->items[found - 1].name);
	}
}

COMPARISON(by_address, struct slot)
{
	return COMPARE(a->address, b->address);
}

void elf_symbols_add_stubs(struct symbol_table *table, const struct elf_file *file,
			   struct names *names)
{
	static const char *const x86_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
	const bool is_32_bits = elf_file_machine(file) == EM_386;
	const bool is_x86 = is_32_bits || elf_file_machine(file) == EM_X86_64;
	scoped(memory) slot_vec slots = {};
	GElf_Shdr plt;

	add_slots(&slots, file, is_32_bits ? ".rel.plt" : ".rela.plt", table, names);
	if (is_x86 && (elf_file_has(file, ".plt.got") || elf_file_has(file, ".iplt")))
		add_slots(&slots, file, is_32_bits ? ".rel.dyn" : ".rela.dyn", table, names);
	/* The first entry calls the loader. This is perf's name for it. */
	if (elf_file_has(file, ".dynamic") && elf_file_section(file, ".plt", &plt))
		vec_push(&table->all,
			 (struct symbol){plt.sh_addr, ".plt", .size = PLT_ENTRY_BYTES});
	if (elf_file_machine(file) == EM_AARCH64 && elf_file_section(file, ".plt", &plt))
		for (size_t i = 0;
		     i < slots.count &&
		     ARM64_PLT_HEADER_BYTES + (i + 1) * PLT_ENTRY_BYTES <= plt.sh_size;
		     i++)
			add_stub(table, plt.sh_addr + ARM64_PLT_HEADER_BYTES + i * PLT_ENTRY_BYTES,
				 PLT_ENTRY_BYTES, slots.items[i].name);
	if (!is_x86)
		return;
	vec_sort(&slots, by_address);
	array_each(section, x86_sections)
		add_x86_stubs(table, file, *section, &slots);
}
