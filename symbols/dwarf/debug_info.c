/*
 * libdw finds a scope by walking a unit's whole tree for each address. Here each unit that is hit
 * is walked once, into a sorted list of its functions, and so is each function that is hit.
 */
#include "symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/split_dwarf.h"
#include "symbols/dwarf/split_unit.h"
#include "symbols/elf/encoding.h"
#include "symbols/image.h"

#define MAX_DIE_DEPTH 256

struct span {
	uint64_t start, end;
	uint64_t reach; /* the highest end of this and all before it */
	Dwarf_Die die;
	struct spans *inside; /* once it has been hit */
};

struct spans {
	VEC(struct span) all;
	struct split_unit *split; /* that their DIEs are of; or NULL */
};

struct unit_lines {
	struct line_table table;
	const char *folder;	   /* that it was compiled in; or NULL */
	const struct name **paths; /* by file, once asked for */
};

struct debug_index {
	bool has_units; /* they have been listed */
	struct spans units;
	struct table lines_by_unit;
	VEC(struct unit_lines *) lines;
	struct table opened; /* a DIE may have many spans, which share what is inside it */
	VEC(struct spans *) owned;
	struct table answered[2]; /* by address, without lines and with them */
	VEC(const struct inlines *) answers;
};

COMPARISON(by_start, struct span)
{
	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

/* Code that the linker dropped is left at address 0. */
static void add_span(struct spans *spans, Dwarf_Die *die, uint64_t start, uint64_t end)
{
	if (start && start < end)
		vec_push(&spans->all, (struct span){start, end, .die = *die});
}

static void add_spans(struct spans *spans, Dwarf_Die *die)
{
	scoped(memory) code_range_vec ranges = {};
	Dwarf_Addr base, start, end;

	if (spans->split) {
		split_unit_ranges(spans->split, die, &ranges);
		vec_each(range, &ranges)
			add_span(spans, die, range->start, range->end);
		return;
	}
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		add_span(spans, die, start, end);
}

/* The functions or inlined calls nearest below `parent`, through namespaces, classes and blocks. */
static void collect(struct spans *spans, Dwarf_Die *parent, bool in_unit, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || dwarf_child(parent, &die))
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			/* The methods of a local class, such as a lambda, lie within their
			 * function. */
			if (in_unit && !dwarf_hasattr(&die, DW_AT_declaration)) {
				add_spans(spans, &die);
				collect(spans, &die, true, depth + 1);
			}
			break;
		case DW_TAG_inlined_subroutine:
			if (!in_unit)
				add_spans(spans, &die);
			break;
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_lexical_block:
			collect(spans, &die, in_unit, depth + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void seal(struct spans *spans)
{
	uint64_t reach = 0;

	vec_sort(&spans->all, by_start);
	vec_each(span, &spans->all)
		span->reach = reach = MAX(reach, span->end);
}

static struct span *find(const struct spans *spans, uint64_t address)
{
	size_t left = vec_count_up_to(&spans->all, start, address);

	while (left && address < spans->all.items[left - 1].reach)
		if (address < spans->all.items[--left].end)
			return &spans->all.items[left];
	return NULL;
}

/* True if what is inside it is yet to be collected. */
static bool open_span(struct debug_index *index, struct span *span)
{
	if (span->inside)
		return false;

	const uint32_t known = table_get(&index->opened, (uintptr_t)span->die.addr);

	if (known != TABLE_NONE) {
		span->inside = index->owned.items[known];
		return false;
	}
	span->inside = xnew(struct spans);
	table_add(&index->opened, (uintptr_t)span->die.addr, (uint32_t)index->owned.count);
	vec_push(&index->owned, span->inside);
	return true;
}

/* The DIE with the unit's language and functions. */
static Dwarf_Die *root_of(struct span *unit)
{
	return unit->inside->split ? &unit->inside->split->root : &unit->die;
}

static struct span *function_at(const struct binary *binary, struct span *unit, uint64_t address)
{
	struct skeleton skeleton;

	if (open_span(binary->image->debug_index, unit)) {
		/* With -fsplit-dwarf-inlining, a skeleton has a copy of the inlined calls. */
		if (skeleton_read(&skeleton, &unit->die))
			unit->inside->split = split_dwarf_open(binary, &skeleton,
							       dwarf_haschildren(&unit->die) <= 0);
		collect(unit->inside, root_of(unit), true, 0);
		seal(unit->inside);
	}
	return find(unit->inside, address);
}

static struct span *call_at(struct debug_index *index, const struct span *unit, struct span *caller,
			    uint64_t address)
{
	if (open_span(index, caller)) {
		caller->inside->split = unit->inside->split;
		collect(caller->inside, &caller->die, false, 0);
		seal(caller->inside);
	}
	return find(caller->inside, address);
}

static struct debug_index *index_of(struct image *image)
{
	return image->debug_index ?: (image->debug_index = xnew(struct debug_index));
}

/* Not from .debug_aranges, which clang leaves out. */
static struct span *find_unit(const struct binary *binary, uint64_t address)
{
	struct debug_index *index = index_of(binary->image);
	Dwarf *dwarf = image_dwarf(binary);
	Dwarf_Die die;

	if (dwarf && !index->has_units) {
		index->has_units = true;
		for (Dwarf_CU *unit = NULL;
		     !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
			if (die.addr)
				add_spans(&index->units, &die);
		seal(&index->units);
	}
	return find(&index->units, address);
}

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint64_t number_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? UINT64_MAX : value;
}

/* libdw has inflated it by now, also if it is packed in the old way, under another name. */
static struct cursor section_of(const struct elf_file *file, const char *name)
{
	scoped(memory) char *old_name = xformat(".z%s", name + 1);
	GElf_Shdr header;
	const Elf_Data *data = elf_getdata(elf_file_section(file, name, &header)
						   ?: elf_file_section(file, old_name, &header),
					   NULL);

	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

static struct unit_lines *lines_of(struct debug_index *index, struct span *unit)
{
	const uint32_t known = table_get(&index->lines_by_unit, (uintptr_t)unit->die.addr);

	if (known != TABLE_NONE)
		return index->lines.items[known];

	const struct elf_file file = {dwarf_getelf(dwarf_cu_getdwarf(unit->die.cu))};
	const char *identity = elf_getident(file.elf, NULL);
	const struct line_sections sections = {
		cursor_from(section_of(&file, ".debug_line"),
			    number_attribute(&unit->die, DW_AT_stmt_list)),
		section_of(&file, ".debug_str"), section_of(&file, ".debug_line_str"),
		identity && identity[EI_DATA] != ELF_NATIVE_ORDER};
	struct unit_lines *lines = xnew(struct unit_lines);

	lines->folder = text_attribute(&unit->die, DW_AT_comp_dir);
	line_table_open(&lines->table, &sections, lines->folder);
	lines->paths = xcalloc(lines->table.files.count, sizeof(*lines->paths));
	table_add(&index->lines_by_unit, (uintptr_t)unit->die.addr, (uint32_t)index->lines.count);
	vec_push(&index->lines, lines);
	return lines;
}

static struct source_line line_in(const struct binary *binary, struct unit_lines *lines,
				  uint64_t index, int number)
{
	const struct line_file *file =
		index < lines->table.files.count ? &lines->table.files.items[index] : NULL;
	struct names *names = &binary->owner->names;

	if (!file || !file->name)
		return (struct source_line){};
	if (!lines->paths[index]) {
		const bool needs_root = names->style.has_full_paths &&
					*(file->folder ?: file->name) != '/' && lines->folder &&
					*lines->folder == '/';

		lines->paths[index] = names_format(
			names, "%s%s%s%s%s", needs_root ? lines->folder : "", needs_root ? "/" : "",
			file->folder ?: "", file->folder ? "/" : "", file->name);
	}
	return (struct source_line){lines->paths[index], number};
}

static struct source_line line_at(const struct binary *binary, struct span *unit, uint64_t address)
{
	struct unit_lines *lines = unit ? lines_of(binary->image->debug_index, unit) : NULL;
	struct line_row row;

	if (!lines || !line_table_find(&lines->table, address, &row))
		return (struct source_line){};
	return line_in(binary, lines, row.file, (int)row.number);
}

bool debug_info_may_exist(const struct binary *binary)
{
	return !atomic_load_explicit(&binary->image->is_without_dwarf, memory_order_relaxed);
}

struct source_line debug_info_line(const struct binary *binary, uint64_t address)
{
	struct names *names = &binary->owner->names;
	struct source_line line = go_table_line(binary->image->go, address, names);

	if (line.file)
		return line;
	hold(&binary->image->lock);
	errno = 0;
	line = line_at(binary, find_unit(binary, address), address);
	check_memory();
	return line;
}

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static struct inline_level level_of(struct names *names, struct span *unit, Dwarf_Die *die)
{
	const char *name = text_attribute(die, DW_AT_linkage_name)
				   ?: text_attribute(die, DW_AT_MIPS_linkage_name);

	/* Outside C a plain name lacks its scope, which the function's symbol has. */
	if (!name && (dwarf_tag(die) != DW_TAG_subprogram || is_c(root_of(unit))))
		name = text_attribute(die, DW_AT_name);
	return (struct inline_level){name ? names_demangle(names, name) : NULL, .linkage = name};
}

static struct source_line call_site(const struct binary *binary, struct span *unit, Dwarf_Die *call)
{
	return line_in(binary, lines_of(binary->image->debug_index, unit),
		       number_attribute(call, DW_AT_call_file),
		       (int)number_attribute(call, DW_AT_call_line));
}

static void add_dwarf_levels(const struct binary *binary, uint64_t address, bool with_lines,
			     inline_level_vec *levels)
{
	scoped(memory) inline_level_vec inward = {};
	struct debug_index *index = index_of(binary->image);
	struct names *names = &binary->owner->names;
	struct span *unit = find_unit(binary, address);

	for (struct span *span = unit ? function_at(binary, unit, address) : NULL; span;
	     span = call_at(index, unit, span, address)) {
		if (with_lines && inward.count)
			vec_last(&inward).line = call_site(binary, unit, &span->die);
		vec_push(&inward, level_of(names, unit, &span->die));
	}
	vec_extend(&inward, 1);
	if (with_lines)
		vec_last(&inward).line = line_at(binary, unit, address);
	for (size_t left = inward.count; left--;)
		vec_push(levels, inward.items[left]);
}

/* Go's table comes first, so that stripping a program changes nothing. It is also the faster. */
static const struct inlines *find_inlines(const struct binary *binary, uint64_t address,
					  bool with_lines)
{
	scoped(memory) inline_level_vec levels = {};

	if (!go_table_inlines(binary->image->go, address, with_lines, &binary->owner->names,
			      &levels))
		add_dwarf_levels(binary, address, with_lines, &levels);
	if (levels.count)
		vec_last(&levels).is_outermost = true;

	struct inlines *inlines = arena_alloc(
		&binary->image->answers, sizeof(*inlines) + levels.count * sizeof(*levels.items));

	vec_each(level, &levels)
		inlines->levels[inlines->count++] = *level;
	return inlines;
}

const struct inlines *debug_info_inlines(const struct binary *binary, uint64_t address,
					 bool with_lines)
{
	hold(&binary->image->lock);
	errno = 0;

	if (!binary->image->go && !image_dwarf(binary))
		return NULL;

	struct debug_index *index = index_of(binary->image);
	uint32_t known = table_get(&index->answered[with_lines], address);

	if (known != TABLE_NONE)
		return index->answers.items[known];
	table_add(&index->answered[with_lines], address, (uint32_t)index->answers.count);
	vec_push(&index->answers, find_inlines(binary, address, with_lines));
	check_memory();
	return vec_last(&index->answers);
}

/* Copies are made later, but never earlier. */
static uint64_t build_time(const struct binary *binary)
{
	const struct timespec times[] = {binary->image->file.status.st_mtim,
					 binary->image->debug_file.status.st_mtim,
					 binary->image->jit.modified};
	uint64_t earliest = 0;

	array_each(time, times) {
		const uint64_t ns = (uint64_t)time->tv_sec * NS_PER_S + (uint64_t)time->tv_nsec;

		earliest = earliest && ns ? MIN(earliest, ns) : earliest | ns;
	}
	return earliest;
}

struct source_facts debug_info_source(const struct binary *binary, uint64_t address)
{
	hold(&binary->image->lock);

	struct source_facts facts = {.built_ns = build_time(binary)};
	struct span *unit = go_table_frame(binary->image->go, address).is_known
				    ? NULL
				    : find_unit(binary, address);
	const struct unit_lines *lines = unit ? lines_of(binary->image->debug_index, unit) : NULL;
	struct line_row row;

	if (!lines || !line_table_find(&lines->table, address, &row) ||
	    row.file >= lines->table.files.count)
		return facts;
	facts.folder = lines->folder;
	facts.size_bytes = lines->table.files.items[row.file].size_bytes;
	facts.checksum = lines->table.files.items[row.file].checksum;
	return facts;
}

void debug_info_spare_crew(const struct binary *binary)
{
	hold(&binary->image->lock);
	binary->image->is_read_alone = true;
}

void debug_index_free(struct debug_index *index)
{
	if (!index)
		return;
	vec_each(spans, &index->owned) {
		vec_free(&(*spans)->all);
		free(*spans);
	}
	vec_free(&index->owned);
	vec_free(&index->units.all);
	table_destroy(&index->lines_by_unit);
	vec_each(lines, &index->lines) {
		line_table_destroy(&(*lines)->table);
		free((*lines)->paths);
		free(*lines);
	}
	vec_free(&index->lines);
	table_destroy(&index->opened);
	array_each(table, index->answered)
		table_destroy(table);
	vec_free(&index->answers);
	free(index);
}
