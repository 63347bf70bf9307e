#include "base/out.h"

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
	if (!out->errnum)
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

static char *decimal_ending_at(char *end, uint64_t value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; value >= 10; value /= 100) {
		end -= 2;
		memcpy(end, &pairs[value % 100 * 2], 2);
		if (value < 100)
			return end;
	}
	*--end = (char)('0' + value);
	return end;
}

/*
 * Numbers are built in the middle of a scratch buffer, with the padding on both sides already in
 * place, so that one fixed-size copy writes the whole field.
 */
struct number {
	char text[3 * MAX_DIGITS];
};

static inline char *number_start(struct number *number, char padding)
{
	memset(number->text, padding, sizeof(number->text));
	return number->text + MAX_DIGITS;
}

static inline void number_finish(struct out *out, const struct number *number, const char *first,
				 int width)
{
	const char *end = number->text + MAX_DIGITS;
	int length = (int)(end - first), size = MAX(length, abs(width));

	if (unlikely(size > MAX_DIGITS)) {
		out_padded(out, first, (size_t)length, width);
		return;
	}
	memcpy(out_reserve(out, MAX_DIGITS), width < 0 ? first : end - size, MAX_DIGITS);
	out->size += (size_t)size;
}

void out_u64(struct out *out, uint64_t value, int width)
{
	struct number number;

	number_finish(out, &number, decimal_ending_at(number_start(&number, ' '), value), width);
}

void out_i64(struct out *out, int64_t value, int width)
{
	struct number number;
	char *first = decimal_ending_at(number_start(&number, ' '),
					value < 0 ? -(uint64_t)value : (uint64_t)value);

	if (value < 0)
		*--first = '-';
	number_finish(out, &number, first, width);
}

void out_zero_padded(struct out *out, uint64_t value, int digits)
{
	struct number number;

	number_finish(out, &number, decimal_ending_at(number_start(&number, '0'), value), digits);
}

void out_hex(struct out *out, uint64_t value, int width)
{
	struct number number;
	char *first = number_start(&number, ' ');

	do
		*--first = "0123456789abcdef"[value & 15];
	while (value >>= 4);
	number_finish(out, &number, first, width);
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
