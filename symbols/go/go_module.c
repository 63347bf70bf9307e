#include "symbols/go/go_module.h"

#include "base/text.h"

/* Words of moduledata. A slice takes three: its address, its length and its capacity. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_UNITS = 4,
	MODULE_FILES = 7,
	MODULE_VALUES = 10,
	MODULE_FUNCTIONS = 13,
	MODULE_TEXT = 22,
	/* Releases keep adding words before the map of the code's pieces. */
	MODULE_FIRST_TEXT_MAP = 39,
	MODULE_LAST_TEXT_MAP = 56,
};

enum {
	PIECE_OFFSET,
	PIECE_END,
	PIECE_ADDRESS,
	PIECE_WORDS
};

#define MAX_TEXT_PIECES 256

static bool read_format(struct go_module *module, uint32_t magic)
{
	static const uint32_t magics[] = {
		[GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1};

	for (module->format = GO_1_16; module->format < ARRAY_SIZE(magics); module->format++)
		if (magics[module->format] == magic)
			return true;
	return false;
}

/* The header and moduledata both say where each part is, which proves that they are those. */
static bool read_parts(struct go_module *module, uint64_t address)
{
	const struct linked_memory *memory = &module->memory;
	const uint64_t header_address = linked_memory_word(memory, address, MODULE_HEADER);
	struct cursor header = linked_memory_at(memory, header_address);
	const struct {
		struct cursor *part;
		uint64_t word;
	} parts[] = {{&module->names, MODULE_NAMES},
		     {&module->units, MODULE_UNITS},
		     {&module->files, MODULE_FILES},
		     {&module->values, MODULE_VALUES},
		     {&module->functions, MODULE_FUNCTIONS}};

	if (!read_format(module, cursor_u32(&header)) || cursor_u16(&header))
		return false;
	module->instruction_bytes = cursor_u8(&header);
	if (!module->instruction_bytes || cursor_u8(&header) != memory->word_bytes)
		return false;
	module->function_count = cursor_word(&header, memory->word_bytes);
	/* The number of files, and then what was the start of the code until Go 1.26. */
	cursor_array(&header, module->format == GO_1_16 ? 1 : 2, memory->word_bytes);
	array_each(each, parts) {
		const uint64_t start = linked_memory_word(memory, address, each->word);

		if (start != header_address + cursor_word(&header, memory->word_bytes))
			return false;
		*each->part = linked_memory_at(memory, start);
	}
	module->names =
		cursor_part(&module->names, linked_memory_word(memory, address, MODULE_NAMES + 1));
	module->functions_address = linked_memory_word(memory, address, MODULE_FUNCTIONS);
	return !header.overrun;
}

/* The map is known by its first piece, which is at the start of the code. */
static bool read_text_map(struct go_module *module, uint64_t address, uint64_t word)
{
	const struct linked_memory *memory = &module->memory;
	const uint64_t map = linked_memory_word(memory, address, word);
	const uint64_t count = linked_memory_word(memory, address, word + 1);

	if (!count || count > MAX_TEXT_PIECES ||
	    count != linked_memory_word(memory, address, word + 2) ||
	    linked_memory_word(memory, map, PIECE_ADDRESS) != module->texts.items->address)
		return false;
	for (uint64_t at = PIECE_WORDS; at < count * PIECE_WORDS; at += PIECE_WORDS)
		vec_push(&module->texts,
			 (struct go_text){linked_memory_word(memory, map, at + PIECE_OFFSET),
					  linked_memory_word(memory, map, at + PIECE_ADDRESS)});

	/*
	 * Before the map come the start of the read-only data and that of the functions' data. Go
	 * 1.26 moved the latter into the table, after the functions, and added the table's end.
	 */
	const uint64_t last = linked_memory_word(memory, address, word - 1);
	const uint64_t before = linked_memory_word(memory, address, word - 2);

	module->function_data_address =
		before > module->functions_address && before < last ? before : last;
	return true;
}

static void read_texts(struct go_module *module, uint64_t address)
{
	vec_push(&module->texts,
		 (struct go_text){0, linked_memory_word(&module->memory, address, MODULE_TEXT)});
	for (uint64_t word = MODULE_FIRST_TEXT_MAP; word <= MODULE_LAST_TEXT_MAP; word++)
		if (read_text_map(module, address, word))
			break;
}

static bool search(struct go_module *module, uint64_t start, uint64_t size)
{
	const struct cursor bytes = linked_memory_at(&module->memory, start);

	size = MIN(size, cursor_left(&bytes));
	for (uint64_t at = 0; at < size; at += module->memory.word_bytes) {
		if (!read_parts(module, start + at))
			continue;
		if (module->format != GO_1_16)
			read_texts(module, start + at);
		return true;
	}
	return false;
}

/* Go's own linker gives the note with its build id a segment. */
static bool has_go_note(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_NOTE)
			continue;

		struct cursor note =
			elf_file_bytes(file, segment.p_offset, sizeof(GElf_Nhdr) + sizeof("Go"));

		if (cursor_take(&note, sizeof(GElf_Nhdr)) && equal(cursor_text(&note), "Go"))
			return true;
	}
	return false;
}

bool go_module_find(struct go_module *module, const struct elf_file *file)
{
	GElf_Shdr data, own;
	GElf_Phdr segment;
	const bool has_data = elf_file_section(file, ".noptrdata", &data);

	if ((!has_data && !has_go_note(file)) || !linked_memory_open(&module->memory, file))
		return false;
	/* From Go 1.26 it has a section of its own. */
	if (elf_file_section(file, ".go.module", &own) && search(module, own.sh_addr, own.sh_size))
		return true;
	if (has_data && search(module, data.sh_addr, data.sh_size))
		return true;
	/* Some tools that strip drop the sections' names, and llvm-strip 14 mixes them up. */
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    search(module, segment.p_vaddr, segment.p_filesz))
			return true;
	return false;
}

void go_module_destroy(struct go_module *module)
{
	linked_memory_destroy(&module->memory);
	vec_free(&module->texts);
}
