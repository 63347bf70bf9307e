#include "symbols/dwarf/line_header.h"

#include <dwarf.h>

#include "symbols/elf/encoding.h"

struct header {
	struct cursor cursor;
	size_t offset_bytes;
};

static void skip_value(struct header *header, uint64_t form)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1, [DW_FORM_data2] = 2,   [DW_FORM_data4] = 4,
		[DW_FORM_data8] = 8, [DW_FORM_data16] = 16, [DW_FORM_strx1] = 1,
		[DW_FORM_strx2] = 2, [DW_FORM_strx3] = 3,   [DW_FORM_strx4] = 4,
	};
	struct cursor *cursor = &header->cursor;

	if (form == DW_FORM_string)
		cursor_text(cursor);
	else if (form == DW_FORM_udata || form == DW_FORM_strx)
		cursor_varint(cursor);
	else if (form == DW_FORM_block)
		cursor_take(cursor, cursor_varint(cursor));
	else if (form == DW_FORM_strp || form == DW_FORM_line_strp || form == DW_FORM_strp_sup ||
		 form == DW_FORM_GNU_strp_alt)
		cursor_take(cursor, header->offset_bytes);
	else
		cursor_take(cursor, (form < ARRAY_SIZE(sizes) ? sizes[form] : 0) ?: UINT64_MAX);
}

/*
 * A list has its columns, each a meaning and a form, and then its rows. This reads them up to the
 * checksum of the wanted row, and returns that; or else reads them all.
 */
static const uint8_t *walk_list(struct header *header, uint64_t wanted)
{
	struct cursor *cursor = &header->cursor;
	const uint8_t column_count = cursor_u8(cursor);
	const struct cursor columns = *cursor;

	for (unsigned int i = 0; i < 2U * column_count; i++)
		cursor_varint(cursor);

	const uint64_t row_count = cursor_varint(cursor);

	for (uint64_t row = 0; column_count && row < row_count && !cursor->overrun; row++) {
		struct cursor column = columns;

		for (unsigned int i = 0; i < column_count; i++) {
			const uint64_t meaning = cursor_varint(&column);
			const uint64_t form = cursor_varint(&column);

			if (row == wanted && meaning == DW_LNCT_MD5 && form == DW_FORM_data16)
				return cursor_take(cursor, sizeof(struct md5));
			skip_value(header, form);
		}
	}
	return NULL;
}

bool line_header_checksum(struct cursor table, uint64_t file_index, struct md5 *checksum)
{
	struct header header = {table, 4};
	struct cursor *cursor = &header.cursor;

	if (cursor_u32(cursor) == UINT32_MAX)
		cursor_take(cursor, header.offset_bytes = 8);
	if (cursor_u16(cursor) != 5)
		return false;
	cursor_take(cursor, 2); /* the sizes of an address and a segment */
	*cursor = cursor_part(cursor, cursor_word(cursor, header.offset_bytes));
	cursor_take(cursor, 5);				   /* the state machine's settings */
	cursor_take(cursor, excess(cursor_u8(cursor), 1)); /* its operations' lengths */
	walk_list(&header, UINT64_MAX);			   /* the folders */

	const uint8_t *found = walk_list(&header, file_index);

	/* Where some files have one, the others have zeros. */
	if (!found || memcmp(found, &(struct md5){}, sizeof(*checksum)) == 0)
		return false;
	memcpy(checksum, found, sizeof(*checksum));
	return true;
}
