/*
 * Buffered text output, with numbers formatted by hand. An `out` either drains into a descriptor
 * or, when zero-initialised, grows in memory and serves as a string builder.
 *
 * A write error is remembered and later output is dropped, so callers check once, at the end.
 */
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/error.h"

struct out {
	char *data;
	size_t size, capacity;
	bool drains;
	bool colour;
	int fd;
	int errnum;
};

void out_open(struct out *out, int fd);
void out_flush(struct out *out);
/* Flushes. A reader that went away is no error. */
MUST_USE struct sift_error *out_finish(struct out *out);
void out_destroy(struct out *out);

void out_make_room(struct out *out, size_t size);

/* Room for `size` more bytes. The caller adds what it used to out->size. */
static inline char *out_reserve(struct out *out, size_t size)
{
	if (unlikely(out->capacity - out->size <= size))
		out_make_room(out, size);
	return out->data + out->size;
}

static inline void out_bytes(struct out *out, const char *bytes, size_t size)
{
	memcpy(out_reserve(out, size), bytes, size);
	out->size += size;
}

static inline void out_str(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct out *out, char c)
{
	*out_reserve(out, 1) = c;
	out->size++;
}

/* As out_bytes(), but a large piece is written from where it is. */
void out_pass_on(struct out *out, const char *bytes, size_t size);

/* Writes nothing for a negative count. */
void out_repeat(struct out *out, char c, ptrdiff_t count);

/* As printf's widths: a positive one pads on the left, a negative one on the right. */
void out_padded(struct out *out, const char *text, size_t length, int width);
void out_u64(struct out *out, uint64_t value, int width);
void out_i64(struct out *out, int64_t value, int width);
void out_hex(struct out *out, uint64_t value, int width);
void out_zero_padded(struct out *out, uint64_t value, int digits);
PRINTF(2, 3) void out_printf(struct out *out, const char *format, ...);

/* Text from outside: control characters and bytes that aren't UTF-8 become \xNN. */
void out_safe(struct out *out, const char *text, size_t length);

static inline void out_safe_str(struct out *out, const char *text)
{
	out_safe(out, text, strlen(text));
}

enum colour {
	COLOUR_NONE,
	COLOUR_RED,
	COLOUR_GREEN,
	COLOUR_YELLOW,
	COLOUR_BOLD,
};

/* Does nothing unless out->colour is set. */
void out_colour(struct out *out, enum colour colour);

/* What a builder holds, as a string that lasts until the next write. */
const char *out_text(struct out *out);
/* A separator within a builder's text becomes a dot, so that its line still splits into columns. */
void out_hide_separator(struct out *cell, const char *separator);
