/*
 * All parsing of bytes from outside goes through a cursor, which knows its end. Reading past the
 * end yields zeros and sets `overrun`, so a parser reads straight down and checks once.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

struct cursor {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	const uint8_t *start = data ?: (const void *)"";

	return (struct cursor){start, start + size, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

/* NULL if there aren't that many. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	const uint8_t *taken = cursor->at;

	if (unlikely(size > cursor_left(cursor))) {
		cursor->overrun = true;
		cursor->at = cursor->end;
		return NULL;
	}
	cursor->at += size;
	return taken;
}

static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	return cursor_take(cursor, count > UINT32_MAX ? UINT64_MAX : count * item_size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	const uint8_t *value = cursor_take(cursor, sizeof(*value));

	return value ? *value : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	const unaligned_u16 *value = cursor_take(cursor, sizeof(*value));

	return value ? *value : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	const unaligned_u32 *value = cursor_take(cursor, sizeof(*value));

	return value ? *value : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	const unaligned_u64 *value = cursor_take(cursor, sizeof(*value));

	return value ? *value : 0;
}

/* Text up to a NUL. Never NULL. */
static inline const char *cursor_text(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, cursor_left(cursor));

	return cursor_take(cursor, length + 1) ?: "";
}

/* A u32 length, then that many bytes with a NUL among them. Never NULL. */
static inline const char *cursor_string(struct cursor *cursor)
{
	uint32_t size = cursor_u32(cursor);
	const char *text = cursor_take(cursor, size);

	return text && memchr(text, '\0', size) ? text : "";
}
