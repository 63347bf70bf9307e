#include "report/symbols/binary.h"

#include <elfutils/libdwelf.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "report/symbols/elf_symbols.h"
#include "report/symbols/inflate.h"
#include "report/symbols/kernel.h"
#include "report/symbols/locate.h"
#include "report/symbols/source.h"

static bool same_identity(const struct binary_identity *a, const struct binary_identity *b)
{
	return a->kind == b->kind && a->path == b->path && build_id_equal(&a->id, &b->id) &&
	       a->inode == b->inode && a->address == b->address;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static const struct name *short_name_of(struct names *names, const struct binary_identity *identity)
{
	const char *base = base_name(identity->path->raw);

	if (identity->kind == BINARY_JIT)
		return names_format(names, "[JIT] tid %ld",
				    strtol(base + strlen("perf-"), NULL, 10));
	if (identity->kind != BINARY_MODULE || !strstr(base, ".ko"))
		return names_intern(names, base);

	scoped(memory) char *module = xstrndup(base, (size_t)(strstr(base, ".ko") - base));

	for (char *dash = module; (dash = strchr(dash, '-'));)
		*dash = '_';
	return names_format(names, "[%s]", module);
}

struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity,
			    const struct origin *origin)
{
	uint64_t hash =
		hash_mix(hash_bytes(identity->id.bytes, sizeof(identity->id.bytes)),
			 identity->inode ^ identity->address ^ (uint64_t)identity->path->id << 32);
	/* Only a build id proves that two recordings mean the same file. */
	bool is_universal = identity->id.size && identity->kind != BINARY_MODULE;
	struct table_walk walk;

	for (uint32_t i = table_first(&binaries->by_identity, hash, &walk); i != TABLE_NONE;
	     i = table_next(&binaries->by_identity, &walk))
		if (same_identity(&binaries->all.items[i]->is, identity) &&
		    (is_universal || binaries->all.items[i]->origin == origin))
			return binaries->all.items[i];

	struct binary *binary = xnew(struct binary);

	binary->is = *identity;
	binary->index = (uint32_t)binaries->all.count;
	binary->short_name = short_name_of(&binaries->names, identity);
	binary->origin = origin;
	table_add(&binaries->by_identity, hash, binary->index);
	vec_push(&binaries->all, binary);

	uint32_t namesake = table_get(&binaries->by_short_name, binary->short_name->id);

	if (namesake == TABLE_NONE)
		table_add(&binaries->by_short_name, binary->short_name->id, binary->index);
	else
		binary->has_namesake = binaries->all.items[namesake]->has_namesake = true;
	return binary;
}

static void binary_free(struct binaries *binaries, struct binary *binary)
{
	source_index_free(binary->source);
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_file_destroy(&binary->file);
	elf_file_destroy(&binary->debug_file);
	elf_file_destroy(&binary->mini_file);
	elf_file_destroy(&binary->shared_file);
	elf_file_destroy(&binary->inflated_file);
	elf_file_destroy(&binary->inflated_shared_file);
	vec_free(&binary->symbols.all);
	jit_destroy(&binary->jit);
	if (binary->kallsyms && binary->kallsyms != &binaries->running_kernel) {
		kallsyms_destroy(binary->kallsyms);
		free(binary->kallsyms);
	}
	free(binary);
}

void binaries_destroy(struct binaries *binaries)
{
	vec_each(binary, &binaries->all)
		binary_free(binaries, *binary);
	vec_free(&binaries->all);
	table_destroy(&binaries->by_identity);
	table_destroy(&binaries->by_short_name);
	kallsyms_destroy(&binaries->running_kernel);
	locate_close_debuginfod(binaries->debuginfod);
	names_destroy(&binaries->names);
}

static void load_file(struct binaries *binaries, struct binary *binary)
{
	struct symbol_table *table = &binary->symbols;

	if (!locate_binary(binaries, binary))
		return;
	if (!elf_file_has(&binary->file, ".debug_info"))
		locate_debug_file(binaries, binary);
	if (!elf_symbols_add(table, &binary->debug_file, SHT_SYMTAB) &&
	    !elf_symbols_add(table, &binary->file, SHT_SYMTAB) &&
	    elf_file_open_mini_debug_info(&binary->file, &binary->mini_file))
		elf_symbols_add(table, &binary->mini_file, SHT_SYMTAB);
	elf_symbols_add(table, &binary->file, SHT_DYNSYM);
	symbol_table_sort(table);
	elf_symbols_add_stubs(table, &binary->file, &binaries->names);
	symbol_table_sort(table);
}

struct symbol *binary_symbol(struct binaries *binaries, struct binary *binary, uint64_t offset,
			     uint64_t *address)
{
	bool first = !binary->loaded;

	*address = offset;
	switch (binary->is.kind) {
	case BINARY_KERNEL:
	case BINARY_MODULE:
	case BINARY_KERNEL_SYMBOL:
		return kernel_symbol(binaries, binary, address);
	case BINARY_JIT:
		return jit_symbol(binaries, binary, offset);
	case BINARY_DATA:
		return NULL;
	default:
		binary->loaded = true;
		if (first)
			load_file(binaries, binary);
		if (!binary->file.elf || !elf_file_address(&binary->file, offset, address))
			return NULL;
		return symbol_table_find(&binary->symbols, *address, &binaries->names);
	}
}

static Dwarf *open_dwarf(const struct elf_file *file, struct elf_file *inflated)
{
	return dwarf_begin_elf(elf_file_inflate(file, inflated) ? inflated->elf : file->elf,
			       DWARF_C_READ, NULL);
}

Dwarf *binary_dwarf(struct binaries *binaries, struct binary *binary)
{
	const struct elf_file *file = binary->debug_file.elf ? &binary->debug_file : &binary->file;
	const void *id;
	const char *path;

	if (binary->dwarf_opened || !file->elf)
		return binary->dwarf;
	binary->dwarf_opened = true;
	binary->dwarf = open_dwarf(file, &binary->inflated_file);

	ssize_t size = binary->dwarf ? dwelf_dwarf_gnu_debugaltlink(binary->dwarf, &path, &id) : 0;

	if (size <= 0)
		return binary->dwarf;
	if (locate_shared_file(binaries, binary, file, path, build_id_from(id, (size_t)size)))
		binary->shared_dwarf =
			open_dwarf(&binary->shared_file, &binary->inflated_shared_file);
	/* Without its other half, libdw would go looking for that by itself, and trust what it
	 * found. */
	if (binary->shared_dwarf)
		dwarf_setalt(binary->dwarf, binary->shared_dwarf);
	else
		dwarf_end(take(binary->dwarf));
	return binary->dwarf;
}

const char *binary_explain(const struct binary *binary)
{
	static const char *const explanations[] = {
		[TROUBLE_STRIPPED] =
			"it has no symbols for them. Install its debug package, or set "
			"DEBUGINFOD_URLS",
		[TROUBLE_MISSING] =
			"no regular file is there. Give its root with --symfs, or record with "
			"--save-objects",
		[TROUBLE_UNREADABLE] =
			"the file can't be read. Run as a user who may, or copy it under "
			"--symfs",
		[TROUBLE_CHANGED] =
			"the file has changed since it was recorded (another build id). Put "
			"the old one under --symfs, or record again with --save-objects",
		[TROUBLE_UNPROVEN] =
			"the recording has no build id for it, and the file here has changed "
			"or is another machine's. If it is the same, say so with --symfs /",
		[TROUBLE_OTHER_KERNEL] =
			"it was recorded on another kernel than the running one. Give "
			"that one's symbols with --kallsyms FILE or -k VMLINUX",
		[TROUBLE_HIDDEN_KERNEL] =
			"the kernel's addresses are restricted. Record and report as "
			"root, or lower kernel.kptr_restrict and perf_event_paranoid",
		[TROUBLE_NO_JIT_MAP] =
			"no JIT map names this code. Have the runtime write one, as with "
			"node --perf-basic-prof or python -X perf",
		[TROUBLE_JIT_MAP_OWNER] =
			"the JIT map belongs to another user than you or the process. "
			"To use it anyway, give -f",
	};

	return explanations[binary->trouble];
}
