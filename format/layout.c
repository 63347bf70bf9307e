#include "format/layout.h"

#include <byteswap.h>

#include "format/attr.h"
#include "format/cursor.h"
#include "format/limits.h"

struct walk {
	struct cursor cursor;
	enum swap swap;
	uint32_t attr_size;
};

/* Returns the value in native order, whichever way the swap goes. */
static uint64_t walk_integer(struct walk *walk, size_t size)
{
	uint8_t *bytes = (uint8_t *)cursor_take(&walk->cursor, size);
	uint8_t reversed[8] = {};

	if (!bytes)
		return 0;
	for (size_t i = 0; i < size; i++)
		reversed[i] = bytes[size - 1 - i];

	struct cursor native = cursor_over(walk->swap == SWAP_TO_NATIVE ? reversed : bytes, size);
	uint64_t value = size == 8   ? cursor_u64(&native)
			 : size == 4 ? cursor_u32(&native)
				     : cursor_u16(&native);

	if (walk->swap)
		memcpy(bytes, reversed, size);
	return value;
}

static void walk_attr(struct walk *walk)
{
	uint32_t size = walk->attr_size;

	if (!size) {
		struct cursor ahead = walk->cursor;

		cursor_u32(&ahead);
		size = cursor_u32(&ahead);
		size = walk->swap == SWAP_TO_NATIVE ? bswap_32(size) : size;
		size = size ?: ATTR_MIN_BYTES;
	}

	uint8_t *attr = (uint8_t *)cursor_take(&walk->cursor, size);

	walk->cursor.overrun |= size < ATTR_MIN_BYTES || size > MAX_ATTR_BYTES;
	if (attr && walk->swap)
		attr_swap(attr, size, walk->swap);
}

static void walk_build_ids(struct walk *walk)
{
	while (cursor_left(&walk->cursor) && !walk->cursor.overrun) {
		walk_integer(walk, 4);
		walk_integer(walk, 2);

		uint64_t size = walk_integer(walk, 2);

		walk_integer(walk, 4);
		walk->cursor.overrun |= size <= sizeof(struct build_id_record);
		cursor_take(&walk->cursor, size - offsetof(struct build_id_record, bytes));
	}
}

static const char *closing_bracket(const char *layout)
{
	for (int depth = 0;; layout++) {
		depth += (*layout == '[') - (*layout == ']');
		if (!depth)
			return layout;
	}
}

static void walk_items(struct walk *walk, const char *layout)
{
	uint64_t count = 0;

	for (; *layout && *layout != ']' && !walk->cursor.overrun; layout++) {
		switch (*layout) {
		case '_':
			cursor_take(&walk->cursor, 8);
			break;
		case 'n':
		case 'N':
			count = walk_integer(walk, *layout == 'n' ? 4 : 8);
			break;
		case 's':
			cursor_take(&walk->cursor, walk_integer(walk, 4));
			break;
		case 'A':
			walk->attr_size = (uint32_t)walk_integer(walk, 4);
			break;
		case 'a':
			walk_attr(walk);
			break;
		case 'B':
			walk_build_ids(walk);
			break;
		case '[':
			for (uint64_t i = 0; i < count && !walk->cursor.overrun; i++)
				walk_items(walk, layout + 1);
			layout = closing_bracket(layout);
			break;
		case '*':
			for (size_t size = (size_t)(*++layout - '0');
			     cursor_left(&walk->cursor) >= size;)
				walk_integer(walk, size);
			break;
		default:
			walk_integer(walk, (size_t)(*layout - '0'));
		}
	}
}

/* NOLINTNEXTLINE(readability-non-const-parameter): written to through the cursor */
ssize_t layout_walk(const char *layout, uint8_t *data, size_t size, enum swap swap)
{
	struct walk walk = {.cursor = cursor_over(data, size), .swap = swap};

	walk_items(&walk, layout);
	return walk.cursor.overrun ? -1 : (ssize_t)(size - cursor_left(&walk.cursor));
}

void swap_record_header(struct record_header *header)
{
	*header = (struct record_header){bswap_32(header->type), bswap_16(header->misc),
					 bswap_16(header->size)};
}

static uint64_t reverse_bits(uint64_t value, unsigned int width)
{
	uint64_t reversed = 0;

	for (unsigned int i = 0; i < width; i++)
		reversed |= (value >> i & 1) << (width - 1 - i);
	return reversed;
}

/* Reverses the inside of each wide field, in a word as this machine lays it out. */
static uint64_t reverse_wide_fields(uint64_t value, const uint8_t *wide)
{
	for (; wide[0]; wide += 2) {
		bool big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
		unsigned int shift = big ? 64U - wide[0] - wide[1] : wide[0];
		uint64_t mask = (BIT(wide[1]) - 1) << shift;

		value = (value & ~mask) | reverse_bits(value >> shift, wide[1]) << shift;
	}
	return value;
}

void swap_bit_fields(uint8_t word[8], const uint8_t *wide, enum swap swap)
{
	uint64_t value = *(unaligned_u64 *)word;

	if (swap == SWAP_TO_FOREIGN)
		value = reverse_wide_fields(value, wide);
	/* Each bit keeps its byte, and takes the opposite place in it. */
	value = reverse_bits(bswap_64(value), 64);
	if (swap == SWAP_TO_NATIVE)
		value = reverse_wide_fields(value, wide);
	*(unaligned_u64 *)word = value;
}
