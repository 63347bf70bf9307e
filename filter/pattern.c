#include "filter/pattern.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"

#define MAX_COMPARED_BYTES 255
#define EXCESS_BITS 16
#define ELLIPSIS "…"

char *pattern_value_of(const char *typed)
{
	char *value = xstrdup(typed);

	_Static_assert(sizeof(ELLIPSIS) == sizeof("..."), "one takes the other's place");
	for (char *at = value; (at = strstr(at, "<...>")); at++)
		memcpy(at + 1, ELLIPSIS, sizeof(ELLIPSIS) - 1);
	return value;
}

/* Or else `sym ~ "*Request*"` would match each function that merely takes a Request. */
enum spelling spelling_meant_by(const struct term *term, const char *value)
{
	if (term->kind == TERM_COMM)
		return SPELLING_USUAL;
	if (term->kind == TERM_DSO)
		return strchr(value, '/') ? SPELLING_PATH : SPELLING_USUAL;
	if (starts_with(value, "_Z") || starts_with(value, "_R"))
		return SPELLING_MANGLED;
	if (strstr(value, ELLIPSIS))
		return SPELLING_SHORT;
	for (const char *at = value; (at = strchr(at, '(')); at++)
		if (!starts_with(at, "(anonymous"))
			return SPELLING_SIGNATURE;
	return SPELLING_USUAL;
}

/* A glob also matches its own text, as "[kernel.kallsyms]" is hardly meant as a set of letters. */
static bool matches_text(const struct pattern *pattern, const char *name)
{
	return name &&
	       (equal(pattern->value, name) || (pattern->is_glob && !equal(name, UNKNOWN_NAME) &&
						fnmatch(pattern->value, name, 0) == 0));
}

bool pattern_matches(const struct pattern *pattern, const struct spellings *name)
{
	return matches_text(pattern, name->as[SPELLING_USUAL]) ||
	       matches_text(pattern, name->as[SPELLING_UNVERSIONED]) ||
	       (!pattern->is_glob && matches_text(pattern, name->as[SPELLING_SHORT])) ||
	       (pattern->meant != SPELLING_USUAL &&
		matches_text(pattern, name->as[pattern->meant]));
}

const char *pattern_spelling(const struct pattern *pattern, const struct spellings *name)
{
	return name->as[pattern->meant] ?: name->as[SPELLING_USUAL];
}

/*
 * The fewest edits that make `typed` a part of `name`. A part, because people leave out the scope
 * of a function and the version of a library. Swapping two letters is one edit.
 */
static uint32_t edits_to_part(const char *typed, size_t length, const char *name)
{
	uint16_t columns[3][MAX_COMPARED_BYTES + 1];
	uint32_t fewest = (uint32_t)length;

	for (size_t i = 0; i <= length; i++)
		columns[0][i] = columns[2][i] = (uint16_t)i;
	for (size_t j = 1; name[j - 1]; j++) {
		const uint16_t *last = columns[(j + 2) % 3], *before = columns[(j + 1) % 3];
		const int letter = tolower((uint8_t)name[j - 1]);
		uint16_t *column = columns[j % 3];

		column[0] = 0;
		for (size_t i = 1; i <= length; i++) {
			uint32_t edits = MIN(column[i - 1], last[i]) + 1U;

			edits = MIN(edits, (uint32_t)last[i - 1] +
						   (tolower((uint8_t)typed[i - 1]) != letter));
			if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] &&
			    typed[i - 2] == name[j - 1])
				edits = MIN(edits, before[i - 2] + 1U);
			column[i] = (uint16_t)edits;
		}
		fewest = MIN(fewest, column[length]);
	}
	return fewest;
}

uint32_t pattern_distance(const struct pattern *pattern, const char *name)
{
	char typed[MAX_COMPARED_BYTES];
	size_t length = 0;

	for (const char *at = pattern->value; *at && length < sizeof(typed); at++)
		if (*at != '*')
			typed[length++] = *at;

	const uint32_t edits = edits_to_part(typed, length, name);
	const size_t name_length = strlen(name);
	const size_t gap = MAX(name_length, length) - MIN(name_length, length);

	if (edits == length || equal(name, UNKNOWN_NAME))
		return PATTERN_FAR;
	return edits << EXCESS_BITS | (uint32_t)MIN(gap, BIT(EXCESS_BITS) - 1);
}
