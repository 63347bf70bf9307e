#include "base/text.h"

#include <ctype.h>

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && equal(text + length - suffix_length, suffix);
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static inline unsigned digit_value(char c)
{
	unsigned decimal = (unsigned)(c - '0'), letter = (unsigned)((c | 0x20) - 'a');

	return decimal < 10 ? decimal : letter < 6 ? letter + 10 : 16;
}

static inline bool scan_digits(const char **text, const char *at, unsigned base, uint64_t *value)
{
	const char *first = at;
	uint64_t sum = 0;

	for (unsigned digit; (digit = digit_value(*at)) < base; at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	if (at == first)
		return false;
	*text = at;
	*value = sum;
	return true;
}

static bool has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] | 0x20) == 'x';
}

bool scan_hex(const char **text, uint64_t *value)
{
	return scan_digits(text, *text + (has_hex_prefix(*text) ? 2 : 0), 16, value);
}

bool scan_u64(const char **text, uint64_t *value)
{
	return has_hex_prefix(*text) ? scan_hex(text, value) : scan_digits(text, *text, 10, value);
}

bool parse_u64(const char *text, uint64_t *value)
{
	return scan_u64(&text, value) && !*text;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "BKMG";

	if (!scan_u64(&text, bytes))
		return false;
	if (!*text)
		return true;

	const char *unit = strchr(units, toupper((uint8_t)*text));

	return unit && !text[1] && !__builtin_mul_overflow(*bytes, BIT(10 * (unit - units)), bytes);
}

bool parse_ranges(const char *text, uint32_t limit, u32_vec *numbers)
{
	do {
		uint64_t first, last;

		if (!scan_u64(&text, &first))
			return false;
		last = first;
		if (*text == '-' && (text++, !scan_u64(&text, &last)))
			return false;
		if (last < first || last > limit)
			return false;
		for (uint64_t number = first; number <= last; number++)
			vec_push(numbers, (uint32_t)number);
	} while (*text++ == ',');
	return !text[-1];
}

void split(const char *text, const char *separators, string_vec *pieces)
{
	while (*text) {
		const char *end = text + strcspn(text, separators), *last = end;

		while (text < last && isspace((uint8_t)*text))
			text++;
		while (text < last && isspace((uint8_t)last[-1]))
			last--;
		if (text < last)
			vec_push(pieces, xstrndup(text, (size_t)(last - text)));
		text = end + (*end != '\0');
	}
}

size_t utf8_length(const char *text, size_t left)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	uint8_t lead = (uint8_t)text[0];

	if (lead < 0x80)
		return 1;

	size_t length = lead >= 0xf8   ? 0
			: lead >= 0xf0 ? 4
			: lead >= 0xe0 ? 3
			: lead >= 0xc0 ? 2
				       : 0;
	uint32_t code = lead & (0x7fU >> length);

	if (!length || length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((uint8_t)text[i] & 0x3f);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

size_t printable_prefix(const char *text, size_t length)
{
	size_t at = 0;

	while (at < length) {
		uint8_t c = (uint8_t)text[at];
		size_t size = c < 0x7f	 ? c >= ' '
			      : c > 0x7f ? utf8_length(text + at, length - at)
					 : 0;

		/* U+0080 to U+009F are control characters too. */
		if (!size || (c == 0xc2 && (uint8_t)text[at + 1] < 0xa0))
			break;
		at += size;
	}
	return at;
}

enum {
	MAX_WORD = 63
};

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[MAX_WORD + 1][MAX_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t best = i + j;

			if (i && j) {
				bool differ =
					tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);

				best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
				best = MIN(best, (size_t)cost[i - 1][j - 1] + differ);
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1U);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);

	if (typed_length > MAX_WORD || length > MAX_WORD)
		return;

	size_t distance = edit_distance(suggestion->typed, typed_length, candidate, length);

	if (distance > MAX(typed_length, length) / 2)
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
