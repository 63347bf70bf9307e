/* The bytes are the data of a Go program, in which its table is looked for. */
#include "base/cleanup.h"
#include "symbols/elf/encoding.h"
#include "symbols/go/go_table.h"
#include "tests/fuzz/targets.h"

#define DATA_ADDRESS 0x1000
#define CODE_BYTES 64

struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr note_segment, data_segment;
	Elf64_Nhdr note;
	char owner[4];
};

static bool make_elf(struct elf_file *file, const uint8_t *data, size_t size)
{
	const struct headers headers = {
		.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
				     ELF_NATIVE_ORDER, EV_CURRENT},
			 .e_type = ET_EXEC,
			 .e_version = EV_CURRENT,
			 .e_phoff = offsetof(struct headers, note_segment),
			 .e_phentsize = sizeof(Elf64_Phdr),
			 .e_phnum = 2},
		.note_segment = {.p_type = PT_NOTE, .p_offset = offsetof(struct headers, note)},
		.data_segment = {.p_type = PT_LOAD,
				 .p_flags = PF_W,
				 .p_offset = sizeof(headers),
				 .p_vaddr = DATA_ADDRESS,
				 .p_filesz = size},
		.owner = "Go"};
	char *image = xcalloc(sizeof(headers) + size, 1);

	memcpy(image, &headers, sizeof(headers));
	memcpy(image + sizeof(headers), data, size);
	elf_version(EV_CURRENT);
	return elf_file_adopt(file, image, sizeof(headers) + size);
}

void fuzz_go(const uint8_t *data, size_t size)
{
	scoped(names) struct names names = {.lock = PTHREAD_MUTEX_INITIALIZER};
	scoped(symbol_table) struct symbol_table symbols = {};
	scoped(memory) inline_level_vec levels = {};
	scoped(elf_file) struct elf_file file = {};

	if (!make_elf(&file, data, size))
		abort();

	struct go_table *table = go_table_open(&file);

	if (!table)
		return;
	go_table_add_symbols(table, &symbols, &names);
	for (uint64_t address = 0; address < CODE_BYTES; address += 3) {
		go_table_frame(table, address);
		go_table_inlines(table, address, true, &names, &levels);
	}
	go_table_free(table);
}
