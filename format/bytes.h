/*
 * Builds records and header sections in memory. A failed allocation is remembered in `failed` and
 * later additions are dropped, so a builder reads straight down and checks once.
 */
#pragma once

#include "base/error.h"
#include "format/records.h"

struct bytes {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

/* Room for `size` more bytes, not yet counted in bytes->size; or NULL. */
uint8_t *bytes_reserve(struct bytes *bytes, size_t size);
void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_zeros(struct bytes *bytes, size_t count);
void bytes_u32(struct bytes *bytes, uint32_t value);
void bytes_u64(struct bytes *bytes, uint64_t value);
/* With its NUL. */
void bytes_text(struct bytes *bytes, const char *text);
/* As cursor_string() reads it. */
void bytes_string(struct bytes *bytes, const char *text);
/* Zeros, until what was added since `start` is a multiple of 8 bytes. */
void bytes_pad(struct bytes *bytes, size_t start);

/* Starts a record with its fixed part, and returns where, for bytes_end_record(). */
size_t bytes_begin_record(struct bytes *bytes, const struct record_header *fixed, size_t size);
/* Pads the record and sets its size. */
void bytes_end_record(struct bytes *bytes, size_t start);
/* A record that is only its header. */
void bytes_add_mark(struct bytes *bytes, enum record_type type);

MUST_USE struct sift_error *bytes_check(const struct bytes *bytes);
void bytes_destroy(struct bytes *bytes);

/* Every record in a buffer that holds whole, well-formed ones. */
#define records_each(header, data, bytes)                                                          \
	for (const struct record_header *header = (const struct record_header *)(data);            \
	     header && (const uint8_t *)header < (const uint8_t *)(data) + (bytes);                \
	     header = (const struct record_header *)((const uint8_t *)header + header->size))
