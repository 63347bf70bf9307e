#include "symbols/image.h"

#include <elfutils/libdwelf.h>

#include "base/process.h"
#include "base/text.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/split_dwarf.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/inflate.h"
#include "symbols/find/locate.h"
#include "symbols/kernel/kernel.h"
#include "symbols/simpleperf/embedded.h"

static void load_file(const struct binary *binary)
{
	struct image *image = binary->image;
	struct symbol_table *table = &image->symbols;

	if (!locate_binary(binary))
		return;
	if (!elf_file_has(&image->file, ".debug_info"))
		locate_debug_file(binary);
	if (!elf_symbols_add(table, &image->debug_file, SHT_SYMTAB) &&
	    !elf_symbols_add(table, &image->file, SHT_SYMTAB) &&
	    elf_file_open_mini_debug_info(&image->file, &image->mini_file))
		elf_symbols_add(table, &image->mini_file, SHT_SYMTAB);
	elf_symbols_add(table, &image->file, SHT_DYNSYM);
	symbol_table_seal(table);
	image->go = go_table_open(&image->file);
	if (image->go) {
		go_table_add_symbols(image->go, table, &binary->owner->names);
		symbol_table_seal(table);
	}
	elf_symbols_add_stubs(table, &image->file, &binary->owner->names);
	symbol_table_seal(table);
}

static void find_start_code(const struct binary *binary)
{
	static const char *const c_libraries[] = {"libc.", "libc-", "libpthread", "ld-"};
	struct image *image = binary->image;
	GElf_Ehdr header;

	image->entry = gelf_getehdr(image->file.elf, &header) ? header.e_entry : 0;
	if (image->entry || image->go || !image->file.elf)
		image->start_code = START_CODE_MAYBE;
	array_each(prefix, c_libraries)
		if (starts_with(binary->short_name->raw, *prefix))
			image->start_code = START_CODE_C_LIBRARY;
}

static void tell_loaded(const struct binary *binary)
{
	const struct remarks *remarks = &binary->owner->remarks;
	const struct image *image = binary->image;
	const char *path = binary->is.path->raw;

	if (image->trouble)
		remark_verbose(remarks, "%s: %s", path, image->trouble);
	else if (image->file.path)
		remark_verbose(remarks, "%s: opened %s%s%s, with %zu symbols", path,
			       image->file.path, image->debug_file.path ? " and " : "",
			       image->debug_file.path ?: "", image->symbols.all.count);
	else if (binary->is.kind != BINARY_DATA)
		remark_verbose(remarks, "%s: named by %s", path,
			       binary->is.kind == BINARY_JIT ? "its process's map or jitdump"
			       : image->kallsyms	     ? "kallsyms"
						 : "what was recorded, or by the kernel's symbols");
}

void image_load(const struct binary *binary, uint32_t pid)
{
	struct image *image = binary->image;

	hold(&image->lock);
	if (image->is_loaded)
		return;
	errno = 0;
	image->pid = binary->pid;
	if (binary->is.kind == BINARY_FILE && !process_is_reachable((pid_t)binary->pid))
		image->pid = pid;
	if (binary->is.kind <= BINARY_VDSO)
		load_file(binary);
	else if (binary->is.kind == BINARY_JIT)
		jit_load(binary);
	else if (binary->is.kind != BINARY_DATA)
		kernel_load(binary);
	if (binary->is.kind <= BINARY_MODULE)
		embedded_load(binary);
	if (binary->is.kind == BINARY_FILE)
		find_start_code(binary);
	check_memory();
	tell_loaded(binary);
	image->is_without_dwarf = !image->file.elf;
	image->is_loaded = true;
}

struct crew *image_crew(const struct binary *binary)
{
	return binary->image->is_read_alone ? NULL : binary->owner->crew;
}

static Dwarf *open_dwarf(const struct elf_file *file, struct elf_file *inflated, struct crew *crew)
{
	Dwarf *dwarf =
		dwarf_begin_elf(elf_file_inflate(file, inflated, crew) ? inflated->elf : file->elf,
				DWARF_C_READ, NULL);

	check_memory();
	if (dwarf)
		dwarf_new_oom_handler(dwarf, out_of_memory);
	return dwarf;
}

static void add_shared_dwarf(const struct binary *binary, const struct elf_file *file)
{
	struct image *image = binary->image;
	const void *id;
	const char *path;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(image->dwarf, &path, &id);

	if (size <= 0)
		return;
	if (locate_shared_file(binary, file, path, build_id_from(id, (size_t)size)))
		image->shared_dwarf = open_dwarf(&image->shared_file, &image->inflated_shared_file,
						 image_crew(binary));
	/* Otherwise libdw would go looking for the other half by itself, and trust what it found.
	 */
	if (image->shared_dwarf)
		dwarf_setalt(image->dwarf, image->shared_dwarf);
	else
		dwarf_end(take(image->dwarf));
}

Dwarf *image_dwarf(const struct binary *binary)
{
	struct image *image = binary->image;
	const struct elf_file *file = image->debug_file.elf ? &image->debug_file : &image->file;

	if (image->dwarf_opened || !file->elf)
		return image->dwarf;
	image->dwarf_opened = true;
	image->dwarf = open_dwarf(file, &image->inflated_file, image_crew(binary));
	if (image->dwarf)
		add_shared_dwarf(binary, file);
	image->is_without_dwarf = !image->dwarf && !image->go;
	return image->dwarf;
}

void image_free(const struct binary *binary)
{
	struct image *image = binary->image;

	debug_index_free(image->debug_index);
	split_dwarf_free(image->split);
	go_table_free(image->go);
	if (image->eh_frame)
		dwarf_cfi_end(image->eh_frame);
	dwarf_end(image->dwarf);
	dwarf_end(image->shared_dwarf);
	elf_file_destroy(&image->file);
	elf_file_destroy(&image->debug_file);
	elf_file_destroy(&image->mini_file);
	elf_file_destroy(&image->shared_file);
	elf_file_destroy(&image->inflated_file);
	elf_file_destroy(&image->inflated_shared_file);
	symbol_table_destroy(&image->symbols);
	jit_destroy(&image->jit);
	kernel_forget_kallsyms(binary);
	table_destroy(&image->rules_by_address);
	vec_free(&image->rules);
	vec_free(&image->slots);
	arena_destroy(&image->answers);
	free(image);
}
