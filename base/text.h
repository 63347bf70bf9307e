/* Small questions about strings: numbers, lists, UTF-8 and near misses. */
#pragma once

#include "base/vec.h"

static inline bool equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Some editors put one at the start of a text file. */
static inline char *skip_byte_order_mark(char *text)
{
	return text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

bool ends_with(const char *text, const char *suffix);
const char *base_name(const char *path);

/* A decimal or 0x number at *text, which is advanced past it. False if none, or if too large. */
MUST_USE bool scan_u64(const char **text, uint64_t *value);
/* The same for hex digits, with or without 0x. */
MUST_USE bool scan_hex(const char **text, uint64_t *value);
/* The whole text is one number. */
MUST_USE bool parse_u64(const char *text, uint64_t *value);
/* A number with an optional B, K, M or G. */
MUST_USE bool parse_size(const char *text, uint64_t *bytes);
/* "0,2-4" appends 0 2 3 4. Numbers above `limit` are refused. */
MUST_USE bool parse_ranges(const char *text, uint32_t limit, u32_vec *numbers);

/* Appends the non-empty pieces between any of `separators`, trimmed of blanks. */
void split(const char *text, const char *separators, string_vec *pieces);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text, size_t left);
/* How many bytes from the start are harmless on a terminal. */
size_t printable_prefix(const char *text, size_t length);

/* Finds what a mistyped word was meant to be: offer each candidate, then read `best`. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL when nothing is close */
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
