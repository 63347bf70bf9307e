#include "symbols/elf/entry_points.h"

#include <errno.h>
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "symbols/code/decoder.h"
#include "symbols/names.h"

#define NOTE_OF_MARKER 3

static bool find_offset(const struct elf_file *file, uint64_t address, bool is_code,
			uint64_t *offset)
{
	vec_each(segment, &file->segments) {
		*offset = address - segment->address + segment->offset;
		if (address - segment->address < segment->file_size &&
		    (segment->is_code || !is_code))
			return true;
	}
	return false;
}

/* `table` is the file itself, or one that has its symbols. */
static void add_functions(struct entry_points *points, const struct elf_file *file,
			  const struct elf_file *table, const char *name, struct names *names)
{
	GElf_Shdr header;
	Elf_Scn *section = table->elf ? elf_file_section(table, name, &header) : NULL;
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	uint64_t offset;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const int type = GELF_ST_TYPE(symbol.st_info);
		const char *text = elf_strptr(table->elf, header.sh_link, symbol.st_name);

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF ||
		    !text || !*text || !find_offset(file, symbol.st_value, true, &offset))
			continue;

		char *plain = xstrndup(text, strcspn(text, "@"));

		vec_push(&points->functions,
			 (struct entry_point){plain, xstrdup(names_demangle(names, plain)->raw),
					      NULL, offset, symbol.st_size, 0,
					      type == STT_GNU_IFUNC});
	}
}

/* The note says where .stapsdt.base was, so that a file which was moved since can be put right. */
static void add_marker(struct entry_points *points, const struct elf_file *file, struct cursor note,
		       uint64_t base)
{
	const bool is_wide = gelf_getclass(file->elf) == ELFCLASS64;
	uint64_t code, old_base, semaphore, *const words[] = {&code, &old_base, &semaphore};
	struct entry_point marker = {};

	array_each(word, words)
		**word = is_wide ? cursor_u64(&note) : cursor_u32(&note);

	const char *provider = cursor_text(&note), *name = cursor_text(&note),
		   *arguments = cursor_text(&note);
	const uint64_t shift = base ? base - old_base : 0;

	if (note.overrun || !find_offset(file, code + shift, true, &marker.offset) ||
	    (semaphore && !find_offset(file, semaphore + shift, false, &marker.semaphore_offset)))
		return;
	marker.name = xformat("%s:%s", provider, name);
	marker.shown = xstrdup(name);
	marker.arguments = xstrdup(arguments);
	vec_push(&points->markers, marker);
}

static void add_markers(struct entry_points *points, const struct elf_file *file)
{
	GElf_Shdr header;
	const uint64_t base = elf_file_section(file, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = elf_file_section(file, ".note.stapsdt", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	size_t name_at, body_at;
	GElf_Nhdr note;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name_at, &body_at));)
		if (note.n_type == NOTE_OF_MARKER)
			add_marker(
				points, file,
				cursor_over((const uint8_t *)data->d_buf + body_at, note.n_descsz),
				base);
}

static void entry_point_destroy(struct entry_point *point)
{
	free(point->name);
	free(point->shown);
	free(point->arguments);
}

COMPARISON(by_name, struct entry_point)
{
	return strcmp(a->name, b->name) ?: COMPARE(a->offset, b->offset);
}

static void drop_repeated_functions(struct entry_points *points)
{
	size_t kept = 0;

	vec_each(point, &points->functions) {
		if (kept && by_name(point, &points->functions.items[kept - 1]) == 0)
			entry_point_destroy(point);
		else
			points->functions.items[kept++] = *point;
	}
	points->functions.count = kept;
}

static bool open_debug_file(const struct elf_file *file, struct elf_file *debug)
{
	char id[BUILD_ID_TEXT_BYTES];

	if (!file->id.size)
		return false;
	build_id_text(&file->id, id);

	scoped(memory) char *path = xformat("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);

	return elf_file_open(debug, path);
}

struct sift_error *entry_points_read(struct entry_points *points, const char *path)
{
	scoped(names) struct names names = {.lock = PTHREAD_MUTEX_INITIALIZER};
	scoped(elf_file) struct elf_file file = {};
	scoped(elf_file) struct elf_file debug = {};

	elf_version(EV_CURRENT);
	if (!elf_file_open(&file, path))
		return errno == ENOEXEC
			       ? error_new("%s is no ELF file. For a script, name its interpreter",
					   path)
			       : error_os(errno, "can't read %s", path);
	if (open_debug_file(&file, &debug) || elf_file_open_mini_debug_info(&file, &debug))
		add_functions(points, &file, &debug, ".symtab", &names);
	add_functions(points, &file, &file, ".symtab", &names);
	add_functions(points, &file, &file, ".dynsym", &names);
	add_markers(points, &file);
	vec_sort(&points->functions, by_name);
	vec_sort(&points->markers, by_name);
	drop_repeated_functions(points);
	points->is_go = elf_file_has(&file, ".go.buildinfo");
	return NULL;
}

struct sift_error *entry_point_check_instruction(const struct entry_point *function,
						 const char *path, uint64_t offset)
{
	scoped(elf_file) struct elf_file file = {};
	const char *trouble = NULL;
	uint64_t at = 0, before = 0;

	if (!offset)
		return NULL;
	if (!elf_file_open(&file, path))
		return error_os(errno, "can't read %s", path);

	struct cursor code = elf_file_bytes(&file, function->offset, function->size);
	struct decoder *decoder = decoder_new(elf_file_machine(&file), SYNTAX_ATT, &trouble);

	if (!decoder)
		return error_new("can't tell whether an instruction starts at that offset: %s",
				 trouble);
	for (uint32_t size = 1; size && at < offset && cursor_left(&code); at += size) {
		before = at;
		size = decoder_measure(decoder, code.at, cursor_left(&code));
		cursor_take(&code, size);
	}
	decoder_free(decoder);
	if (at == offset)
		return NULL;
	return error_usage("no instruction starts at %s+%" PRIu64
			   ", and a probe there would change "
			   "the program. One starts at +%" PRIu64,
			   function->shown, offset, before);
}

void entry_points_destroy(struct entry_points *points)
{
	vec_each(point, &points->functions)
		entry_point_destroy(point);
	vec_each(point, &points->markers)
		entry_point_destroy(point);
	vec_free(&points->functions);
	vec_free(&points->markers);
}
