#include "symbols/dwarf/split_unit.h"

#include <dwarf.h>

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static uint64_t number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

/* Asked for the DIE of a skeleton's other half, libdw would open whatever is at its path. */
static bool identify(Dwarf_Die *unit, struct dwo_identity *identity, uint8_t *address_bytes)
{
	if (dwarf_cu_info(unit->cu, &identity->version, NULL, NULL, NULL, &identity->id,
			  address_bytes, &identity->offset_bytes))
		return false;
	if (identity->version < 5)
		identity->id = number_of(unit, DW_AT_GNU_dwo_id);
	return true;
}

bool skeleton_read(struct skeleton *skeleton, Dwarf_Die *unit)
{
	*skeleton = (struct skeleton){.name = text_of(unit, DW_AT_dwo_name)
						      ?: text_of(unit, DW_AT_GNU_dwo_name)};
	if (!skeleton->name || !identify(unit, &skeleton->is, &skeleton->address_bytes))
		return false;
	skeleton->folder = text_of(unit, DW_AT_comp_dir) ?: ".";
	skeleton->dwarf = dwarf_cu_getdwarf(unit->cu);
	skeleton->addresses_offset =
		number_of(unit, DW_AT_addr_base) ?: number_of(unit, DW_AT_GNU_addr_base);
	skeleton->ranges_offset = number_of(unit, DW_AT_GNU_ranges_base);
	if (dwarf_lowpc(unit, &skeleton->base_address))
		skeleton->base_address = 0;
	return true;
}

static bool find_root(struct split_unit *unit)
{
	struct dwo_identity identity;

	for (Dwarf_CU *each = NULL;
	     !dwarf_get_units(unit->dwarf, each, &each, NULL, NULL, &unit->root, NULL);)
		if (unit->root.addr && dwarf_tag(&unit->root) == DW_TAG_compile_unit &&
		    identify(&unit->root, &identity, NULL) && identity.id == unit->skeleton.is.id)
			return true;
	return false;
}

static void find_tables(struct split_unit *unit)
{
	const struct skeleton *skeleton = &unit->skeleton;
	Elf *binary = dwarf_getelf(skeleton->dwarf);

	unit->info = debug_section(unit->extract.elf, ".debug_info.dwo");
	unit->addresses =
		cursor_from(debug_section(binary, ".debug_addr"), skeleton->addresses_offset);
	if (skeleton->is.version < 5)
		unit->ranges = cursor_from(debug_section(binary, ".debug_ranges"),
					   skeleton->ranges_offset);
	else
		unit->ranges = debug_section(unit->extract.elf, ".debug_rnglists.dwo");
	/* gcc before 11 left them in the binary. */
	if (skeleton->is.version >= 5 && !cursor_left(&unit->ranges))
		unit->ranges = debug_section(binary, ".debug_rnglists");
}

struct split_unit *split_unit_open(const struct skeleton *skeleton, const struct dwo_file *file)
{
	struct split_unit *unit = xnew(struct split_unit);

	unit->skeleton = *skeleton;
	if (dwo_file_extract(file, &skeleton->is, &unit->extract))
		unit->dwarf = dwarf_begin_elf(unit->extract.elf, DWARF_C_READ, NULL);
	check_memory();
	if (unit->dwarf)
		dwarf_new_oom_handler(unit->dwarf, out_of_memory);
	if (!unit->dwarf || !find_root(unit)) {
		split_unit_free(unit);
		return NULL;
	}
	find_tables(unit);
	return unit;
}

/* 0, as for code that was dropped, if there is no such address. */
static uint64_t address_at(const struct split_unit *unit, uint64_t index)
{
	struct cursor cursor = unit->addresses;

	cursor_array(&cursor, index, unit->skeleton.address_bytes);
	return cursor_word(&cursor, unit->skeleton.address_bytes);
}

/* An attribute's bytes, as libdw would look its value up in tables that it doesn't have. */
static struct cursor raw_value(const struct split_unit *unit, const Dwarf_Attribute *attribute)
{
	return cursor_from(unit->info, (uintptr_t)attribute->valp - (uintptr_t)unit->info.at);
}

static bool read_address(const struct split_unit *unit, const Dwarf_Attribute *attribute,
			 uint64_t *address)
{
	struct cursor value = raw_value(unit, attribute);
	uint64_t index = 0;

	if (attribute->form == DW_FORM_addrx || attribute->form == DW_FORM_GNU_addr_index) {
		index = cursor_varint(&value);
	} else if (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4) {
		for (unsigned int i = 0; i <= attribute->form - DW_FORM_addrx1; i++)
			index = BYTE_ORDER == LITTLE_ENDIAN
					? index | (uint64_t)cursor_u8(&value) << 8 * i
					: index << 8 | cursor_u8(&value);
	} else {
		return false;
	}
	*address = address_at(unit, index);
	return !value.overrun;
}

/* Before DWARF 5: pairs of offsets. The largest start sets their base, and two zeros end them. */
static void add_pairs(const struct split_unit *unit, struct cursor list, code_range_vec *ranges)
{
	const size_t width = unit->skeleton.address_bytes;

	for (uint64_t base = unit->skeleton.base_address;;) {
		const uint64_t start = cursor_word(&list, width), end = cursor_word(&list, width);

		if (list.overrun || (!start && !end))
			return;
		if (start == (width == 8 ? UINT64_MAX : UINT32_MAX))
			base = end;
		else
			vec_push(ranges, (struct code_range){base + start, base + end});
	}
}

static void add_entries(const struct split_unit *unit, struct cursor list, code_range_vec *ranges)
{
	const size_t width = unit->skeleton.address_bytes;

	for (uint64_t base = unit->skeleton.base_address;;) {
		struct code_range range;

		switch (cursor_u8(&list)) {
		case DW_RLE_base_addressx:
			base = address_at(unit, cursor_varint(&list));
			continue;
		case DW_RLE_base_address:
			base = cursor_word(&list, width);
			continue;
		case DW_RLE_startx_endx:
			range.start = address_at(unit, cursor_varint(&list));
			range.end = address_at(unit, cursor_varint(&list));
			break;
		case DW_RLE_startx_length:
			range.start = address_at(unit, cursor_varint(&list));
			range.end = range.start + cursor_varint(&list);
			break;
		case DW_RLE_offset_pair:
			range.start = base + cursor_varint(&list);
			range.end = base + cursor_varint(&list);
			break;
		case DW_RLE_start_end:
			range.start = cursor_word(&list, width);
			range.end = cursor_word(&list, width);
			break;
		case DW_RLE_start_length:
			range.start = cursor_word(&list, width);
			range.end = range.start + cursor_varint(&list);
			break;
		default:
			return;
		}
		if (!list.overrun)
			vec_push(ranges, range);
	}
}

static struct cursor find_list(const struct split_unit *unit, const Dwarf_Attribute *attribute)
{
	const size_t width = unit->skeleton.is.offset_bytes;
	struct cursor value = raw_value(unit, attribute);

	if (attribute->form != DW_FORM_rnglistx)
		return cursor_from(unit->ranges, cursor_word(&value, width));

	/* After the header come the offsets of the lists, which are counted from there. */
	const struct cursor lists = cursor_from(unit->ranges, width == 8 ? 20 : 12);
	struct cursor slot = lists;

	cursor_array(&slot, cursor_varint(&value), width);

	const uint64_t offset = cursor_word(&slot, width);

	return slot.overrun ? slot : cursor_from(lists, offset);
}

void split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, code_range_vec *ranges)
{
	Dwarf_Attribute attribute;
	struct code_range range;

	if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
		(unit->skeleton.is.version < 5 ? add_pairs : add_entries)(
			unit, find_list(unit, &attribute), ranges);
		return;
	}
	if (!dwarf_attr(die, DW_AT_low_pc, &attribute) ||
	    !read_address(unit, &attribute, &range.start) ||
	    !dwarf_attr(die, DW_AT_high_pc, &attribute))
		return;
	if (!read_address(unit, &attribute, &range.end))
		range.end = range.start + number_of(die, DW_AT_high_pc);
	vec_push(ranges, range);
}

void split_unit_free(struct split_unit *unit)
{
	if (!unit)
		return;
	dwarf_end(unit->dwarf);
	elf_file_destroy(&unit->extract);
	free(unit);
}
