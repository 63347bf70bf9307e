/* Bytes in the making, in this machine's byte order. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct buffer {
	uint8_t *data;
	size_t size, room;
};

static inline void put_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!buffer->data || buffer->size + size > buffer->room) {
		buffer->room = 2 * (buffer->size + size) + 64;
		buffer->data = realloc(buffer->data, buffer->room);
		if (!buffer->data)
			abort();
	}
	if (size)
		memcpy(buffer->data + buffer->size, bytes, size);
	buffer->size += size;
}

static inline void put_u16(struct buffer *buffer, uint64_t value)
{
	put_bytes(buffer, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

static inline void put_u32(struct buffer *buffer, uint64_t value)
{
	put_bytes(buffer, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static inline void put_u64(struct buffer *buffer, uint64_t value)
{
	put_bytes(buffer, &value, sizeof(value));
}

static inline void pad_to(struct buffer *buffer, size_t size)
{
	while (buffer->size < size)
		put_bytes(buffer, "", 1);
}

/* Returns where the record starts, for end_record(). */
static inline size_t begin_record(struct buffer *buffer, uint32_t type, uint64_t misc)
{
	const size_t start = buffer->size;

	put_u32(buffer, type);
	put_u16(buffer, misc);
	put_u16(buffer, 0);
	return start;
}

static inline void end_record(struct buffer *buffer, size_t start)
{
	const uint16_t size = (uint16_t)(buffer->size - start);

	if (size != buffer->size - start) {
		fputs("a record has more than 65535 bytes\n", stderr);
		exit(1);
	}
	memcpy(buffer->data + start + 6, &size, sizeof(size));
}
