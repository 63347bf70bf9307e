#include "symbols/short_name.h"

#include <ctype.h>

#include "base/text.h"

#define HASH_DIGITS 16

static bool is_in_word(char letter)
{
	return isalnum((uint8_t)letter) || letter == '_';
}

/* How long a word at `at` is whose angle brackets open and close nothing; or 0. */
static size_t operator_length(const char *name, const char *at)
{
	static const char *const operators[] = {"operator<=>", "operator<<=", "operator>>=",
						"operator->*", "operator<<",  "operator>>",
						"operator<=",  "operator>=",  "operator->",
						"operator<",   "operator>"};

	if (starts_with(at, "->"))
		return strlen("->");
	array_each(word, operators)
		if (starts_with(at, *word) && (at == name || !is_in_word(at[-1])))
			return strlen(*word);
	return 0;
}

/* Just past the bracket that closes the one at `at`; NULL if none does. */
static const char *skip_arguments(const char *name, const char *at)
{
	size_t angles = 0, parentheses = 0;

	for (; *at; at += operator_length(name, at) ?: 1) {
		parentheses += *at == '(';
		parentheses -= *at == ')' && parentheses;
		/* In parentheses they may be comparisons. */
		angles += *at == '<' && !parentheses;
		if (*at == '>' && !parentheses && !--angles)
			return at + 1;
	}
	return NULL;
}

/* Rust's "<T as Trait>::f" and "::<impl Trait for T>" say whose function it is, and so they stay.
 * So does Python's "py::<module>". */
static bool opens_arguments(const char *name, const char *at, bool after_operator)
{
	return *at == '<' && at > name && !starts_with(at, "<impl ") &&
	       (after_operator || is_in_word(at[-1]) || strchr("])", at[-1]) ||
		(at[-1] == ':' && at - 1 > name && at[-2] == ':' && !starts_with(name, "py::")));
}

/* Of "::h0123456789abcdef" or ".llvm.123" at `at`; or 0. */
static size_t hash_length(const char *at)
{
	if (starts_with(at, ".llvm."))
		return strlen(".llvm.") + strspn(at + strlen(".llvm."), "0123456789ABCDEF");
	if (!starts_with(at, "::h"))
		return 0;

	const char *digits = at + strlen("::h");

	return strspn(digits, "0123456789abcdef") == HASH_DIGITS && !is_in_word(digits[HASH_DIGITS])
		       ? strlen("::h") + HASH_DIGITS
		       : 0;
}

void short_name_print(struct out *out, const char *name)
{
	const char *operator_end = NULL;

	for (const char *at = name, *end; *at;) {
		const size_t length = operator_length(name, at);

		if (hash_length(at)) {
			at += hash_length(at);
		} else if (length) {
			out_bytes(out, at, length);
			at += length;
			operator_end = at + (*at == ' ');
		} else if (opens_arguments(name, at, at == operator_end) &&
			   (end = skip_arguments(name, at))) {
			out_str(out, "<…>");
			at = end;
		} else {
			out_char(out, *at++);
		}
	}
}
