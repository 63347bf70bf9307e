#include "format/bytes.h"

#include "base/vec.h"
#include "format/limits.h"

uint8_t *bytes_reserve(struct bytes *bytes, size_t size)
{
	size_t wanted = bytes->size + MAX(size, 1);

	if (wanted > bytes->capacity && !bytes->failed) {
		bytes->data = vec_grow(bytes->data, &bytes->capacity, wanted, 1);
		bytes->failed = wanted > bytes->capacity;
	}
	return bytes->failed ? NULL : bytes->data + bytes->size;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	uint8_t *room = bytes_reserve(bytes, size);

	if (room && size) {
		memcpy(room, data, size);
		bytes->size += size;
	}
}

void bytes_zeros(struct bytes *bytes, size_t count)
{
	uint8_t *room = bytes_reserve(bytes, count);

	if (room) {
		memset(room, 0, count);
		bytes->size += count;
	}
}

void bytes_u32(struct bytes *bytes, uint32_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_u64(struct bytes *bytes, uint64_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_text(struct bytes *bytes, const char *text)
{
	bytes_add(bytes, text, strlen(text) + 1);
}

void bytes_string(struct bytes *bytes, const char *text)
{
	size_t length = strlen(text), padded = align_up(length + 1, 64);

	bytes_u32(bytes, (uint32_t)padded);
	bytes_add(bytes, text, length);
	bytes_zeros(bytes, padded - length);
}

void bytes_pad(struct bytes *bytes, size_t start)
{
	bytes_zeros(bytes, -(bytes->size - start) % 8);
}

size_t bytes_begin_record(struct bytes *bytes, const struct record_header *fixed, size_t size)
{
	size_t start = bytes->size;

	bytes_add(bytes, fixed, size);
	return start;
}

void bytes_end_record(struct bytes *bytes, size_t start)
{
	bytes_pad(bytes, start);
	bytes->failed |= bytes->size - start > MAX_RECORD_BYTES;
	if (bytes->failed)
		bytes->size = start;
	else
		((struct record_header *)(bytes->data + start))->size =
			(uint16_t)(bytes->size - start);
}

void bytes_add_mark(struct bytes *bytes, enum record_type type)
{
	const struct record_header mark = {type, 0, sizeof(mark)};

	bytes_add(bytes, &mark, sizeof(mark));
}

struct sift_error *bytes_check(const struct bytes *bytes)
{
	return bytes->failed ? error_new("out of memory, or a record of more than 64 KiB") : NULL;
}

void bytes_destroy(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){};
}
