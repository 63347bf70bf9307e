#include "base/out.h"

#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"

#define DRAIN_BYTES (128 * KIB)
#define MAX_DIGITS 24

void out_open(struct out *out, int fd)
{
	*out = (struct out){.drains = true, .fd = fd, .capacity = DRAIN_BYTES};
	out->data = xreallocarray(NULL, out->capacity, 1);
}

void out_flush(struct out *out)
{
	if (!out->drains)
		return;
	if (!out->errnum && out->size)
		out->errnum = write_all(out->fd, out->data, out->size);
	out->size = 0;
}

struct sift_error *out_finish(struct out *out)
{
	out_flush(out);
	if (out->errnum && out->errnum != EPIPE)
		return error_os(out->errnum, "can't write the output");
	return NULL;
}

void out_destroy(struct out *out)
{
	free(out->data);
	*out = (struct out){};
}

void out_make_room(struct out *out, size_t size)
{
	out_flush(out);
	if (out->capacity - out->size > size)
		return;
	out->capacity = MAX(out->capacity * 2, out->size + size + 64);
	out->data = xreallocarray(out->data, out->capacity, 1);
}

void out_pass_on(struct out *out, const char *bytes, size_t size)
{
	if (out->drains && size >= DRAIN_BYTES / 4) {
		out_flush(out);
		out->errnum = out->errnum ?: write_all(out->fd, bytes, size);
	} else if (size) {
		out_bytes(out, bytes, size);
	}
}

void out_repeat(struct out *out, char c, ptrdiff_t count)
{
	if (count <= 0)
		return;
	memset(out_reserve(out, (size_t)count), c, (size_t)count);
	out->size += (size_t)count;
}

void out_padded(struct out *out, const char *text, size_t length, int width)
{
	out_repeat(out, ' ', width - (ptrdiff_t)length);
	out_bytes(out, text, length);
	out_repeat(out, ' ', -width - (ptrdiff_t)length);
}

static void decimal_ending_at(char *end, uint64_t value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; value >= 100; value /= 100)
		memcpy(end -= 2, &pairs[value % 100 * 2], 2);
	if (value >= 10)
		memcpy(end - 2, &pairs[value * 2], 2);
	else
		end[-1] = (char)('0' + value);
}

static inline int decimal_digits(uint64_t value)
{
	static const uint64_t powers[] = {0,	1e1,  1e2,  1e3,  1e4,	1e5,  1e6,
					  1e7,	1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
					  1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
	/* 1233 / 4096 is just below log10(2). */
	int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + (value >= powers[guess]);
}

/* Writes a field of padding, and returns where the `length` characters in it are to end. */
static inline char *pad_field(struct out *out, char padding, int length, int width)
{
	size_t size = (size_t)MAX(length, abs(width));
	char *field = out_reserve(out, MAX(size, MAX_DIGITS));

	/* Of a fixed size, this is a few stores rather than a call. */
	memset(field, padding, MAX_DIGITS);
	if (unlikely(size > MAX_DIGITS))
		memset(field, padding, size);
	out->size += size;
	return field + (width < 0 ? (size_t)length : size);
}

void out_u64(struct out *out, uint64_t value, int width)
{
	decimal_ending_at(pad_field(out, ' ', decimal_digits(value), width), value);
}

void out_i64(struct out *out, int64_t value, int width)
{
	uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
	int length = decimal_digits(magnitude) + (value < 0);
	char *end = pad_field(out, ' ', length, width);

	if (value < 0)
		end[-length] = '-';
	decimal_ending_at(end, magnitude);
}

void out_zero_padded(struct out *out, uint64_t value, int digits)
{
	decimal_ending_at(pad_field(out, '0', decimal_digits(value), digits), value);
}

/* Each of the 8 digits gets a byte, and then all become characters at once. */
static inline void hex_word(char *into, uint32_t value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t word = value;

	word = (word | word << 16) & UINT64_C(0x0000ffff0000ffff);
	word = (word | word << 8) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word << 4) & ones * 0x0f;
	word += ones * '0' + ((word + ones * 6) >> 4 & ones) * ('a' - '0' - 10);
	*(unaligned_u64 *)into = htobe64(word);
}

void out_hex(struct out *out, uint64_t value, int width)
{
	int length = 16 - __builtin_clzll(value | 1) / 4;

	/* All 16 digits are written, with the value moved to the front. Padding covers the rest. */
	out_reserve(out, (size_t)abs(width) + 2 * (size_t)MAX_DIGITS);

	char *end = pad_field(out, ' ', length, width);

	value <<= 4 * (16 - length);
	hex_word(end - length, (uint32_t)(value >> 32));
	hex_word(end - length + 8, (uint32_t)value);
	memset(end, ' ', 16);
}

void out_printf(struct out *out, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;

		va_start(arguments, format);
		int length = vsnprintf(out_reserve(out, room), room, format, arguments);
		va_end(arguments);

		if (length < 0)
			return;
		if ((size_t)length < room) {
			out->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

void out_safe(struct out *out, const char *text, size_t length)
{
	for (;;) {
		size_t clean = printable_prefix(text, length);

		out_bytes(out, text, clean);
		if (clean == length)
			return;
		out_printf(out, "\\x%02x", (uint8_t)text[clean]);
		text += clean + 1;
		length -= clean + 1;
	}
}

void out_colour(struct out *out, enum colour colour)
{
	static const char *const codes[] = {
		[COLOUR_NONE] = "\033[m",    [COLOUR_RED] = "\033[31m",
		[COLOUR_GREEN] = "\033[32m", [COLOUR_YELLOW] = "\033[33m",
		[COLOUR_BOLD] = "\033[1m",
	};

	if (out->colour)
		out_str(out, codes[colour]);
}

const char *out_text(struct out *out)
{
	*out_reserve(out, 1) = '\0';
	return out->data;
}

void out_hide_separator(struct out *cell, const char *separator)
{
	for (size_t i = 0; separator && i < cell->size; i++)
		if (cell->data[i] == *separator)
			cell->data[i] = '.';
}
