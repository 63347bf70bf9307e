/* A marker's arguments are operands of the assembler, and the kernel has a syntax of its own. */
#include <ctype.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "record/events/probes/probe.h"

/* The whole register of which this is a part, as the kernel calls it. To be freed; NULL if none. */
static char *find_register(const char *name, size_t length)
{
	static const char *const x86[][4] = {
		{"ax", "rax", "eax", "al"},  {"bx", "rbx", "ebx", "bl"},
		{"cx", "rcx", "ecx", "cl"},  {"dx", "rdx", "edx", "dl"},
		{"si", "rsi", "esi", "sil"}, {"di", "rdi", "edi", "dil"},
		{"bp", "rbp", "ebp", "bpl"}, {"sp", "rsp", "esp", "spl"}};
	scoped(memory) char *word = xstrndup(name, length);
	const size_t digits = length ? strspn(word + 1, "0123456789") : 0;

	array_each(parts, x86)
		array_each(part, *parts)
			if (equal(*part, word))
				return xstrdup(**parts);
	/* r8d on x86, and x3 or w3 on arm64. */
	if (!digits || !strchr("rxw", *word) || length > digits + 2)
		return NULL;
	return xformat("%c%.*s", *word == 'r' ? 'r' : 'x', (int)digits, word + 1);
}

static char *translate_memory(const char *name, size_t length, long offset)
{
	scoped(memory) char *base = find_register(name, length);

	return base ? xformat("%+ld(%%%s)", offset, base) : NULL;
}

/* To be freed; NULL if the kernel can't fetch it. */
static char *translate_operand(const char *operand)
{
	const size_t length = strlen(operand);
	char *end;
	const long number = strtol(operand + (*operand == '$'), &end, 0);

	if (*operand == '[' && operand[length - 1] == ']') {
		const size_t name_length = strcspn(operand + 1, ",]");
		const char *rest = operand + 1 + name_length;
		const long offset = strtol(rest + (*rest == ','), &end, 0);

		return *end == ']' ? translate_memory(operand + 1, name_length, offset) : NULL;
	}
	if (starts_with(end, "(%") && operand[length - 1] == ')')
		return translate_memory(end + 2, strlen(end + 2) - 1, number);
	if (!*end && isdigit((uint8_t)end[-1]))
		return xformat("\\%ld", number);

	scoped(memory) char *name =
		find_register(operand + (*operand == '%'), length - (*operand == '%'));

	return name ? xformat("%%%s", name) : NULL;
}

void probe_translate_arguments(const char *text, string_vec *fetches)
{
	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		char *at;
		const long bytes = strtol(text, &at, 10);
		const unsigned long size = bytes < 0 ? -(unsigned long)bytes : (unsigned long)bytes;

		if (*at++ != '@' || !*at || *at == ' ' ||
		    (size != 1 && size != 2 && size != 4 && size != 8))
			return;
		/* arm64's "[sp, 12]" has a blank of its own. */
		text = *at == '[' && strchr(at, ']') ? strchr(at, ']') + 1 : strchrnul(at, ' ');

		scoped(memory) char *operand = xstrndup(at, (size_t)(text - at));
		scoped(memory) char *fetch = translate_operand(operand);

		if (!fetch)
			return;
		vec_push(fetches, xformat("%s:%c%lu", fetch, bytes < 0 ? 's' : 'u', 8 * size));
	}
}
