#include "symbols/stem.h"

#include "base/text.h"

#define DIGITS "0123456789"
#define BASE_62 DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define RUST_HASH_DIGITS 16

/* Of one such as ".isra.0" at `at`; or 0. */
static size_t suffix_length(const char *at)
{
	static const struct {
		const char *word;
		const char *digits;
		bool needs_number;
	} suffixes[] = {
		{".cold", DIGITS, false},	  {".localalias", DIGITS, false},
		{".argprom", DIGITS, false},	  {".argelim", DIGITS, false},
		{".constprop", DIGITS, true},	  {".isra", DIGITS, true},
		{".part", DIGITS, true},	  {".lto_priv", DIGITS, true},
		{".clone", DIGITS, true},	  {".specialized", DIGITS, true},
		{".__uniq", DIGITS, true},	  {".__part", DIGITS, true},
		{".llvm", DIGITS "ABCDEF", true},
	};

	array_each(suffix, suffixes) {
		if (!starts_with(at, suffix->word))
			continue;

		const size_t word = strlen(suffix->word);
		const size_t digits = at[word] == '.' ? strspn(at + word + 1, suffix->digits) : 0;

		return digits ? word + 1 + digits : suffix->needs_number ? 0 : word;
	}
	return 0;
}

/* Is there nothing but suffixes from `at` on, bare or each as " [clone .cold]"? */
static bool is_tail(const char *at)
{
	while (*at) {
		const bool is_bracketed = starts_with(at, " [clone .");
		size_t length;

		at += is_bracketed ? strlen(" [clone ") : 0;
		if (!suffix_length(at))
			return false;
		while ((length = suffix_length(at)))
			at += length;
		if (is_bracketed && *at++ != ']')
			return false;
	}
	return true;
}

/* Of the legacy hash between `opening` and `closing`, if the first `length` bytes end so; or 0. */
static size_t hash_length(const char *name, size_t length, const char *opening, const char *closing)
{
	const size_t whole = strlen(opening) + RUST_HASH_DIGITS + strlen(closing);

	if (length <= whole)
		return 0;

	const char *start = name + length - whole, *digits = start + strlen(opening);

	return starts_with(start, opening) && strspn(digits, DIGITS "abcdef") >= RUST_HASH_DIGITS &&
			       starts_with(digits + RUST_HASH_DIGITS, closing)
		       ? whole
		       : 0;
}

/* Rust's v0 mangling has the hash of each crate as "Cs" HASH "_". */
static void print_without_crate_hashes(struct out *out, const char *name, size_t length)
{
	const size_t fewest_digits = 8, most_digits = 11;

	for (const char *at = name; at < name + length;) {
		const size_t digits = starts_with(at, "Cs") ? strspn(at + 2, BASE_62) : 0;

		out_char(out, *at++);
		if (digits >= fewest_digits && digits <= most_digits && at[1 + digits] == '_')
			at += digits + 2;
	}
}

void stem_print(struct out *out, const char *name)
{
	size_t length = *name != '\0';

	while (!is_tail(name + length))
		length++;
	if (starts_with(name, "_R")) {
		print_without_crate_hashes(out, name, length);
	} else if (starts_with(name, "_ZN") && hash_length(name, length, "17h", "E")) {
		out_bytes(out, name, length - hash_length(name, length, "17h", "E"));
		out_char(out, 'E');
	} else {
		out_bytes(out, name, length - hash_length(name, length, "::h", ""));
	}
}

size_t stem_print_v8(struct out *out, const char *name)
{
	static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};

	array_each(kind, kinds) {
		if (!starts_with(name, *kind))
			continue;

		const char *rest = name + strlen(*kind);

		rest += strspn(rest, "~^+*'");

		size_t length = strlen(rest);

		out_str(out, *kind);
		out_str(out, rest);
		/* The column, and then the line. */
		for (int i = 0; i < 2 && *rest != ' '; i++) {
			const char *colon = memrchr(rest, ':', length);

			if (colon && colon[1] &&
			    colon + 1 + strspn(colon + 1, DIGITS) == rest + length)
				length = (size_t)(colon - rest);
		}
		return strlen(*kind) + length;
	}
	return 0;
}
