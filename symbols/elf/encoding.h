/* What the tables in binaries have in common: their byte order, offsets and numbers. */
#pragma once

#include <elf.h>
#include <endian.h>

#include "format/cursor.h"

#define ELF_NATIVE_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)

/* What is left of `whole` after `offset` bytes. Empty and overrun if there aren't that many. */
static inline struct cursor cursor_from(struct cursor whole, uint64_t offset)
{
	cursor_take(&whole, offset);
	return whole;
}

/* Takes the next `size` bytes. Empty if there aren't that many. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
	const void *start = cursor_take(cursor, size);

	return cursor_over(start, start ? size : 0);
}

/* An address or an offset, of 8 bytes or else of 4. */
static inline uint64_t cursor_word(struct cursor *cursor, size_t bytes)
{
	return bytes == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* Seven bits a byte, the lowest first: the ULEB128 of DWARF, and the varint of Go and protobuf. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		const uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_take(cursor, UINT64_MAX);
	return 0;
}

/* DWARF's SLEB128, in two's complement. */
static inline uint64_t cursor_signed_varint(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	const uint64_t value = cursor_varint(cursor);
	const size_t bits = 7 * (size_t)(cursor->at - start);

	return bits && bits < 64 && value >> (bits - 1) ? value | ~(BIT(bits) - 1) : value;
}
