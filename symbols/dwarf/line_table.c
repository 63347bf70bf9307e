#include "symbols/dwarf/line_table.h"

#include <byteswap.h>
#include <dwarf.h>

#include "base/cleanup.h"
#include "symbols/elf/encoding.h"

#define STRETCH_ROWS 32

/* Rows in a run of code, of which the first is given, and the others follow from `rest`. */
struct line_stretch {
	struct line_row first;
	uint64_t end;
	uint64_t reach; /* the highest end of this and all before it */
	const uint8_t *rest;
};

struct header {
	struct cursor cursor;
	const struct line_sections *sections;
	size_t offset_bytes;
};

/* Of 2, 4 or 8 bytes. */
static uint64_t take_number(struct cursor *cursor, size_t bytes, bool is_swapped)
{
	const uint64_t value = bytes == 2 ? cursor_u16(cursor) : cursor_word(cursor, bytes);

	return is_swapped ? bswap_64(value) >> (64 - 8 * bytes) : value;
}

static uint64_t header_number(struct header *header, size_t bytes)
{
	return take_number(&header->cursor, bytes, header->sections->is_swapped);
}

struct value {
	uint64_t number;
	const char *text;
	const struct md5 *checksum;
};

static struct value take_value(struct header *header, uint64_t form)
{
	struct cursor *cursor = &header->cursor, strings;

	switch (form) {
	case DW_FORM_string:
		return (struct value){.text = cursor_text(cursor)};
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		strings = cursor_from(form == DW_FORM_strp ? header->sections->strings
							   : header->sections->line_strings,
				      header_number(header, header->offset_bytes));
		return (struct value){.text = cursor_text(&strings)};
	case DW_FORM_udata:
		return (struct value){cursor_varint(cursor)};
	case DW_FORM_data1:
		return (struct value){cursor_u8(cursor)};
	case DW_FORM_data2:
		return (struct value){header_number(header, 2)};
	case DW_FORM_data4:
		return (struct value){header_number(header, 4)};
	case DW_FORM_data8:
		return (struct value){header_number(header, 8)};
	case DW_FORM_data16:
		return (struct value){.checksum = cursor_take(cursor, sizeof(struct md5))};
	default:
		cursor_take(cursor, form == DW_FORM_block ? cursor_varint(cursor) : UINT64_MAX);
		return (struct value){};
	}
}

static void add_file(line_file_vec *files, struct line_file file, const line_file_vec *folders,
		     uint64_t folder)
{
	if (file.name && !*file.name)
		file.name = NULL;
	if (file.name && *file.name != '/' && folder < folders->count)
		file.folder = folders->items[folder].name;
	/* Where only some files have one, the others have zeros. */
	if (file.checksum && memcmp(file.checksum, &(struct md5){}, sizeof(struct md5)) == 0)
		file.checksum = NULL;
	vec_push(files, file);
}

/* A list of DWARF 5 has its columns, each a meaning and a form, and then its rows. */
static void read_list(struct header *header, line_file_vec *files, const line_file_vec *folders)
{
	struct cursor *cursor = &header->cursor;
	const uint8_t column_count = cursor_u8(cursor);
	const struct cursor columns = *cursor;

	for (unsigned int i = 0; i < 2U * column_count; i++)
		cursor_varint(cursor);
	for (uint64_t left = cursor_varint(cursor); column_count && left; left--) {
		struct cursor column = columns;
		struct line_file file = {};
		uint64_t folder = UINT64_MAX;

		for (unsigned int i = 0; i < column_count; i++) {
			const uint64_t meaning = cursor_varint(&column);
			const struct value value = take_value(header, cursor_varint(&column));

			if (meaning == DW_LNCT_path)
				file.name = value.text;
			else if (meaning == DW_LNCT_directory_index)
				folder = value.number;
			else if (meaning == DW_LNCT_size)
				file.size_bytes = value.number;
			else if (meaning == DW_LNCT_MD5)
				file.checksum = value.checksum;
		}
		if (cursor->overrun)
			return;
		add_file(files, file, folders, folder);
	}
}

/* Before DWARF 5, both lists count from 1, and end with an empty name. */
static void read_old_lists(struct cursor *cursor, line_file_vec *files, line_file_vec *folders,
			   const char *folder)
{
	const char *name;

	vec_push(folders, (struct line_file){.name = folder});
	while (*(name = cursor_text(cursor)))
		vec_push(folders, (struct line_file){.name = name});
	vec_extend(files, 1);
	while (*(name = cursor_text(cursor))) {
		const uint64_t index = cursor_varint(cursor);

		cursor_varint(cursor); /* its time */
		add_file(files, (struct line_file){NULL, name, cursor_varint(cursor)}, folders,
			 index);
	}
}

/* Returns the program, which is empty if the header is not sound. */
static struct cursor read_header(struct line_table *table, const struct line_sections *sections,
				 const char *folder)
{
	struct header header = {sections->table, sections, 4};
	scoped(memory) line_file_vec folders = {};
	struct cursor *cursor = &header.cursor;
	uint64_t size = header_number(&header, 4);

	if (size == UINT32_MAX)
		size = header_number(&header, header.offset_bytes = 8);
	*cursor = cursor_part(cursor, size);

	const uint64_t version = header_number(&header, 2);

	cursor_take(cursor, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
	size = header_number(&header, header.offset_bytes);

	const struct cursor program = cursor_from(*cursor, size);

	*cursor = cursor_part(cursor, size);
	table->address_step = cursor_u8(cursor);

	/* Only VLIW machines have several operations in an instruction. */
	const bool is_vliw = version >= 4 && cursor_u8(cursor) > 1;

	cursor_u8(cursor); /* whether rows are statements */
	table->line_base = (int8_t)cursor_u8(cursor);
	table->line_range = cursor_u8(cursor);
	table->first_special = cursor_u8(cursor);
	table->operand_counts = cursor_take(cursor, (uint64_t)table->first_special - 1);
	if (version < 2 || version > 5 || is_vliw || !table->line_range || cursor->overrun)
		return cursor_over(NULL, 0);
	if (version < 5) {
		read_old_lists(cursor, &table->files, &folders, folder);
	} else {
		read_list(&header, &folders, &(line_file_vec){});
		read_list(&header, &table->files, &folders);
	}
	return program;
}

static uint64_t take_signed(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint64_t value = cursor_varint(cursor), bits = 7 * (uint64_t)(cursor->at - start);

	return bits && bits < 64 && value & BIT(bits - 1) ? value - BIT(bits) : value;
}

enum step {
	STEP_ROW,
	STEP_END_OF_CODE, /* the row has the address after it */
	STEP_END_OF_TABLE,
};

/* True at the end of a run of code. */
static bool run_extended(const struct line_table *table, struct cursor *program,
			 struct line_row *row)
{
	struct cursor body = cursor_part(program, cursor_varint(program));
	const uint8_t operation = cursor_u8(&body);

	if (operation == DW_LNE_set_address)
		row->address =
			take_number(&body, cursor_left(&body) == 8 ? 8 : 4, table->is_swapped);
	return operation == DW_LNE_end_sequence;
}

static inline enum step next_row(const struct line_table *table, struct cursor *program,
				 struct line_row *row)
{
	while (cursor_left(program)) {
		const uint8_t operation = cursor_u8(program);

		if (operation >= table->first_special) {
			const uint8_t both = operation - table->first_special;

			row->address += (uint64_t)(both / table->line_range) * table->address_step;
			row->number += (uint32_t)(table->line_base + both % table->line_range);
			return STEP_ROW;
		}
		switch (operation) {
		case 0:
			if (run_extended(table, program, row))
				return STEP_END_OF_CODE;
			break;
		case DW_LNS_copy:
			return STEP_ROW;
		case DW_LNS_advance_pc:
			row->address += cursor_varint(program) * table->address_step;
			break;
		case DW_LNS_advance_line:
			row->number += (uint32_t)take_signed(program);
			break;
		case DW_LNS_set_file:
			row->file = (uint32_t)cursor_varint(program);
			break;
		case DW_LNS_const_add_pc:
			row->address +=
				(uint64_t)((UINT8_MAX - table->first_special) / table->line_range) *
				table->address_step;
			break;
		case DW_LNS_fixed_advance_pc:
			row->address += take_number(program, 2, table->is_swapped);
			break;
		default:
			for (uint8_t left = table->operand_counts[operation - 1]; left; left--)
				cursor_varint(program);
		}
	}
	return STEP_END_OF_TABLE;
}

/* False at the end of the table. Code that the linker dropped is left at address 0. */
static bool add_run_of_code(struct line_table *table, struct cursor *program)
{
	struct line_row row = {0, 1, 1};
	enum step step = next_row(table, program, &row);
	struct line_stretch open = {row, .rest = program->at};
	const bool is_dropped = !row.address;

	for (uint32_t rows = 0; step == STEP_ROW;) {
		const uint64_t before = row.address;

		step = next_row(table, program, &row);
		if (step == STEP_ROW && ++rows < STRETCH_ROWS && row.address >= before)
			continue;
		open.end = MAX(row.address, before);
		if (!is_dropped && open.first.address < open.end)
			vec_push(&table->stretches, open);
		open = (struct line_stretch){row, .rest = program->at};
		rows = 0;
	}
	return step != STEP_END_OF_TABLE;
}

COMPARISON(by_start, struct line_stretch)
{
	return COMPARE(a->first.address, b->first.address) ?: COMPARE(a->rest, b->rest);
}

void line_table_open(struct line_table *table, const struct line_sections *sections,
		     const char *folder)
{
	*table = (struct line_table){.is_swapped = sections->is_swapped};

	struct cursor program = read_header(table, sections, folder);
	uint64_t reach = 0;

	table->end = program.end;
	while (add_run_of_code(table, &program)) {
	}
	vec_sort(&table->stretches, by_start);
	vec_each(stretch, &table->stretches)
		stretch->reach = reach = MAX(reach, stretch->end);
}

/* Of several rows with one address, the last counts. */
bool line_table_find(const struct line_table *table, uint64_t address, struct line_row *row)
{
	size_t left = vec_count_up_to(&table->stretches, first.address, address);

	while (left && address < table->stretches.items[left - 1].reach) {
		const struct line_stretch *stretch = &table->stretches.items[--left];
		struct cursor rest = {stretch->rest, table->end};
		struct line_row next = *row = stretch->first;

		if (address >= stretch->end)
			continue;
		while (next_row(table, &rest, &next) == STEP_ROW && next.address <= address)
			*row = next;
		return true;
	}
	return false;
}

void line_table_destroy(struct line_table *table)
{
	vec_free(&table->files);
	vec_free(&table->stretches);
}
