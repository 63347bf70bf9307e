#include "symbols/simpleperf/embedded.h"

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/image.h"
#include "symbols/simpleperf/simpleperf_files.h"

struct entry {
	struct simpleperf_file file;
	struct build_id id;
	const struct name *recording;
};

struct embedded {
	VEC(struct entry) entries;
	struct table by_path;
};

typedef VEC(const struct simpleperf_file *) file_vec;

static void add_entries(struct binaries *binaries, const struct name *recording,
			struct cursor feature, bool is_protobuf)
{
	struct embedded *embedded = binaries->embedded;
	struct entry entry = {.recording = recording};

	while (simpleperf_file_read(&entry.file, &feature, is_protobuf, &binaries->names)) {
		table_add(&embedded->by_path, entry.file.path->id,
			  (uint32_t)embedded->entries.count);
		vec_push(&embedded->entries, entry);
	}
}

/* The reader has checked the list. */
static void add_ids(struct binaries *binaries, const struct name *recording,
		    const struct bytes *list)
{
	const struct embedded *embedded = binaries->embedded;
	struct table_walk walk;

	for (size_t at = 0; at < list->size;) {
		const struct build_id_record *record =
			(const struct build_id_record *)(list->data + at);
		const struct name *path = names_intern(&binaries->names, record->path);

		for (uint32_t i = table_first(&embedded->by_path, path->id, &walk); i != TABLE_NONE;
		     i = table_next(&embedded->by_path, &walk))
			if (embedded->entries.items[i].recording == recording)
				embedded->entries.items[i].id = build_id_of_record(record);
		at += record->header.size;
	}
}

void embedded_add(struct binaries *binaries, const char *recording, const struct meta *meta)
{
	if (!meta->has_feature[FEATURE_SIMPLEPERF_FILE] &&
	    !meta->has_feature[FEATURE_SIMPLEPERF_FILE2])
		return;

	const struct name *name = names_intern(&binaries->names, recording ?: "");

	hold(&binaries->lock);
	if (!binaries->embedded)
		binaries->embedded = xnew(struct embedded);
	add_entries(binaries, name, meta_feature(meta, FEATURE_SIMPLEPERF_FILE), false);
	add_entries(binaries, name, meta_feature(meta, FEATURE_SIMPLEPERF_FILE2), true);
	add_ids(binaries, name, &meta->features[FEATURE_BUILD_ID]);
}

void embedded_note_map(const struct binary *binary, uint64_t offset)
{
	uint64_t unset = 0;

	atomic_compare_exchange_strong(&binary->image->code_map_offset_plus_one, &unset,
				       offset + 1);
}

static bool describes(const struct entry *entry, const struct binary *binary)
{
	if (binary->is.id.size && entry->id.size && binary->is.kind != BINARY_MODULE)
		return build_id_equal(&entry->id, &binary->is.id);
	return equal(entry->recording->raw, binary->origin->path ?: "");
}

COMPARISON(by_place, const struct simpleperf_file *)
{
	return COMPARE(*a, *b);
}

/* In the order of the recordings. */
static void find_files(const struct binary *binary, file_vec *files)
{
	const struct embedded *embedded = binary->owner->embedded;
	struct table_walk walk;

	for (uint32_t i = table_first(&embedded->by_path, binary->is.path->id, &walk);
	     i != TABLE_NONE; i = table_next(&embedded->by_path, &walk))
		if (embedded->entries.items[i].file.symbols.count &&
		    describes(&embedded->entries.items[i], binary))
			vec_push(files, &embedded->entries.items[i].file);
	vec_sort(files, by_place);
}

/* A kernel is elsewhere in each boot. A function at the same address proves that it is one boot. */
static bool are_of_one_boot(const file_vec *files)
{
	struct table known = {};
	bool agree = true;

	for (size_t i = 0; agree && i < files->count; i++) {
		agree = !i;
		vec_each(symbol, &files->items[i]->symbols)
			agree |= table_get(&known,
					   hash_mix(symbol->start, (uintptr_t)symbol->mangled)) !=
				 TABLE_NONE;
		vec_each(symbol, &files->items[i]->symbols)
			table_put(&known, hash_mix(symbol->start, (uintptr_t)symbol->mangled), 0);
	}
	table_destroy(&known);
	return agree;
}

/* From what is sampled, an offset or the kernel's address, to the terms of the symbols. */
static void place(const struct binary *binary, const struct simpleperf_file *file)
{
	struct image *image = binary->image;
	struct segment code = {.file_size = INT64_MAX, .size = INT64_MAX};

	if (binary->is.kind == BINARY_KERNEL || binary->is.kind == BINARY_MODULE) {
		image->slide = file->has_code_offset
				       ? file->code_address - file->code_offset - binary->is.address
				       : 0;
		return;
	}
	if (file->kind == SIMPLEPERF_ELF) {
		code.address = file->code_address;
		code.offset = file->has_code_offset ? file->code_offset
						    : excess(image->code_map_offset_plus_one, 1);
	}
	vec_push(&image->file.segments, code);
}

/*
 * A file that is at hand may be stripped of what the recording has. It is the same file, so its
 * addresses are those of the recording's symbols, unless those are of Java code in it.
 */
void embedded_load(const struct binary *binary)
{
	struct image *image = binary->image;
	scoped(memory) file_vec files = {};

	if (binary->is.kind > BINARY_VDSO && (image->kallsyms || image->symbols.all.count))
		return;
	hold(&binary->owner->lock);
	if (binary->owner->embedded)
		find_files(binary, &files);
	if (!files.count || (binary->is.kind == BINARY_KERNEL && !are_of_one_boot(&files)))
		return;
	if (!image->file.elf || binary->is.kind > BINARY_VDSO)
		place(binary, files.items[0]);
	else if (files.items[0]->kind != SIMPLEPERF_ELF || elf_file_has(&image->file, ".symtab"))
		return;
	vec_each(file, &files)
		vec_each(symbol, &(*file)->symbols)
			vec_push(&image->symbols.all, *symbol);
	symbol_table_seal(&image->symbols);
}

void embedded_free(struct embedded *embedded)
{
	if (!embedded)
		return;
	vec_each(entry, &embedded->entries)
		simpleperf_file_destroy(&entry->file);
	vec_free(&embedded->entries);
	table_destroy(&embedded->by_path);
	free(embedded);
}
