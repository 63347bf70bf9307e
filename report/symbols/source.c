/*
 * libdw finds a scope by walking a unit's whole tree for each address. Here each unit that is hit
 * is walked once, into a sorted list of its functions, and so is each function that is hit.
 */
#include "report/symbols/source.h"

#include <dwarf.h>

#define MAX_DIE_DEPTH 256

struct span {
	uint64_t start, end;
	Dwarf_Die die;
	struct spans *inside; /* once it has been hit */
};

struct spans {
	VEC(struct span) all;
};

struct source_index {
	struct spans units;
	struct table opened; /* a DIE may have many spans, which share what is inside it */
	VEC(struct spans *) owned;
};

COMPARISON(by_start, struct span)
{
	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

static bool add_spans(struct spans *spans, Dwarf_Die *die)
{
	size_t before = spans->all.count;
	Dwarf_Addr base, start, end;

	/* Code that the linker dropped is left at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			vec_push(&spans->all, (struct span){start, end, *die, NULL});
	return spans->all.count > before;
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

static struct span *find(const struct spans *spans, uint64_t address)
{
	size_t left = vec_count_up_to(&spans->all, start, address);

	for (int steps = 0; left && steps < 8; steps++)
		if (address < spans->all.items[--left].end)
			return &spans->all.items[left];
	return NULL;
}

static struct span *find_inside(struct source_index *index, struct span *outer, bool is_unit,
				uint64_t address)
{
	uint32_t known = outer->inside ? 0 : table_get(&index->opened, (uintptr_t)outer->die.addr);

	if (!outer->inside && known != TABLE_NONE)
		outer->inside = index->owned.items[known];
	if (!outer->inside) {
		outer->inside = xnew(struct spans);
		table_add(&index->opened, (uintptr_t)outer->die.addr, (uint32_t)index->owned.count);
		vec_push(&index->owned, outer->inside);
		collect(outer->inside, &outer->die, is_unit, 0);
		vec_sort(&outer->inside->all, by_start);
	}
	return find(outer->inside, address);
}

/* Not from .debug_aranges, which clang leaves out. */
static struct span *find_unit(struct binaries *binaries, struct binary *binary, uint64_t address)
{
	Dwarf *dwarf = binary_dwarf(binaries, binary);
	Dwarf_Die die;

	if (dwarf && !binary->source) {
		binary->source = xnew(struct source_index);
		for (Dwarf_CU *unit = NULL;
		     !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
			if (die.addr)
				add_spans(&binary->source->units, &die);
		vec_sort(&binary->source->units.all, by_start);
	}
	return dwarf ? find(&binary->source->units, address) : NULL;
}

bool source_line(struct binaries *binaries, struct binary *binary, uint64_t address,
		 struct source_frame *frame)
{
	struct span *unit = find_unit(binaries, binary, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;

	frame->file = line && dwarf_lineno(line, &frame->line) == 0
			      ? dwarf_linesrc(line, NULL, NULL)
			      : NULL;
	return frame->file != NULL;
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

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static const struct name *function_name(struct names *names, struct span *unit, Dwarf_Die *die)
{
	const char *name = text_attribute(die, DW_AT_linkage_name)
				   ?: text_attribute(die, DW_AT_MIPS_linkage_name);

	/* Outside C a plain name lacks its scope, which the function's symbol has. */
	if (!name && (dwarf_tag(die) != DW_TAG_subprogram || is_c(&unit->die)))
		name = text_attribute(die, DW_AT_name);
	return name ? names_demangle(names, name) : NULL;
}

static void set_call_site(struct source_frame *caller, struct span *unit, Dwarf_Die *call)
{
	Dwarf_Files *files;
	size_t count;

	caller->line = (int)number_attribute(call, DW_AT_call_line);
	if (dwarf_getsrcfiles(&unit->die, &files, &count) == 0)
		caller->file =
			dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
}

void source_frames(struct binaries *binaries, struct binary *binary, uint64_t address,
		   bool with_lines, source_frame_vec *frames)
{
	struct span *unit = find_unit(binaries, binary, address);
	size_t first = frames->count;

	for (struct span *span = unit ? find_inside(binary->source, unit, true, address) : NULL;
	     span; span = find_inside(binary->source, span, false, address)) {
		if (with_lines && frames->count > first)
			set_call_site(&vec_last(frames), unit, &span->die);
		vec_push(frames,
			 (struct source_frame){
				 .function = function_name(&binaries->names, unit, &span->die)});
	}
	if (frames->count == first)
		vec_push(frames, (struct source_frame){});
	if (with_lines && !source_line(binaries, binary, address, &vec_last(frames)))
		vec_last(frames).line = 0;
	for (size_t low = first, high = frames->count - 1; low < high; low++, high--) {
		struct source_frame outer = frames->items[low];

		frames->items[low] = frames->items[high];
		frames->items[high] = outer;
	}
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	vec_each(spans, &index->owned) {
		vec_free(&(*spans)->all);
		free(*spans);
	}
	vec_free(&index->owned);
	vec_free(&index->units.all);
	table_destroy(&index->opened);
	free(index);
}
