/* The little of protocol buffers' wire format that writing a profile.proto takes. */
#pragma once

#include "base/out.h"

#define MAX_VARINT_BYTES 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

static inline void put_varint(struct out *out, uint64_t value)
{
	char *const start = out_reserve(out, MAX_VARINT_BYTES), *at = start;

	for (; value > 0x7f; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	out->size += (size_t)(at - start);
}

static inline void put_number(struct out *out, unsigned int field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, value);
}

static inline void put_bytes(struct out *out, unsigned int field, const char *bytes, size_t size)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, size);
	out_bytes(out, bytes, size);
}

/* Empties `message`. */
static inline void put_message(struct out *out, unsigned int field, struct out *message)
{
	put_bytes(out, field, out_text(message), message->size);
	message->size = 0;
}
